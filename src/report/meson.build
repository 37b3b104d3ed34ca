report_uses = ['config', 'coverage', 'inlining']
sources += files(
  'bisection.cpp',
  'comparison.cpp',
  'coverage.cpp',
  'generation.cpp',
  'inlines.cpp',
  'jobs.cpp',
  'progress.cpp',
  'risks.cpp',
  'sections.cpp',
  'time_shares.cpp',
  'tuning.cpp',
)
