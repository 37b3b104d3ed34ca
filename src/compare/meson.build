compare_uses = ['collect']
sources += files(
  'bench.cpp',
  'decisions.cpp',
  'figures.cpp',
  'profiles.cpp',
  'statistics.cpp',
)
