model_uses = ['buildsys', 'collect', 'compare']
sources += files(
  'audit.cpp',
  'build.cpp',
  'plan.cpp',
  'speed.cpp',
)
