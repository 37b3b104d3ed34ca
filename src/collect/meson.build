collect_uses = ['profile', 'sampler']
sources += files(
  'counters.cpp',
  'own_writes.cpp',
  'samplers.cpp',
  'samples.cpp',
  'script.cpp',
  'workload.cpp',
)
write_marker_sources = files('write_marker.cpp')
