collect_uses = ['profile', 'sampler']
sources += files(
  'account.cpp',
  'count_ledger.cpp',
  'count_snapshot.cpp',
  'counters.cpp',
  'own_writes.cpp',
  'samplers.cpp',
  'samples.cpp',
  'script.cpp',
  'workload.cpp',
)
write_marker_sources = files('write_marker.cpp')
count_guard_sources = files('count_guard.cpp')
