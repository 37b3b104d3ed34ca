report_uses = ['config']
sources += files(
  'charts.cpp',
  'comparison.cpp',
  'generation.cpp',
  'html.cpp',
  'inlines.cpp',
  'jobs.cpp',
  'pages.cpp',
  'progress.cpp',
  'sections.cpp',
  'tuning.cpp',
)
