collect_uses = ['profile', 'sampler']
sources += files(
  'counters.cpp',
  'samplers.cpp',
  'samples.cpp',
  'script.cpp',
  'workload.cpp',
)
