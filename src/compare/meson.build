compare_uses = ['collect']
sources += files(
  'bench.cpp',
  'decisions.cpp',
  'figures.cpp',
  'function_labels.cpp',
  'profiles.cpp',
  'statistics.cpp',
)
