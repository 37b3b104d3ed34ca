collect_uses = ['profile', 'sampler']
sources += files(
  'account.cpp',
  'code_kinds.cpp',
  'count_ledger.cpp',
  'count_snapshot.cpp',
  'counters.cpp',
  'own_writes.cpp',
  'samplers.cpp',
  'samples.cpp',
  'script.cpp',
  'time_shares.cpp',
  'workload.cpp',
)
write_marker_sources = files('write_marker.cpp')
count_guard_sources = files('count_guard.cpp')
