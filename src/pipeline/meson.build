pipeline_uses = ['stages']
sources += files(
  'first_look.cpp',
  'fit_plan.cpp',
  'forecast.cpp',
  'generation.cpp',
  'loop.cpp',
  'optimize.cpp',
  'replay_report.cpp',
  'run.cpp',
)
