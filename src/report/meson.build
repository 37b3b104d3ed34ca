report_uses = ['config', 'coverage', 'inlining']
sources += files(
  'bisection.cpp',
  'charts.cpp',
  'comparison.cpp',
  'coverage.cpp',
  'generation.cpp',
  'html.cpp',
  'inlines.cpp',
  'jobs.cpp',
  'pages.cpp',
  'progress.cpp',
  'sections.cpp',
  'time_shares.cpp',
  'tuning.cpp',
)
