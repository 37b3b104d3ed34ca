compare_uses = ['profile']
sources += files(
  'bench.cpp',
  'decisions.cpp',
  'profiles.cpp',
  'statistics.cpp',
)
