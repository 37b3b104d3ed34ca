pipeline_uses = ['stages']
sources += files(
  'fit_plan.cpp',
  'forecast.cpp',
  'generation.cpp',
  'loop.cpp',
  'optimize.cpp',
  'replay_report.cpp',
  'run.cpp',
)
