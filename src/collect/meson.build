collect_uses = [profile]
collect = declare_dependency(
  link_with: static_library(
    'collect',
    files(
      'counters.cpp',
      'workload.cpp',
    ),
    dependencies: collect_uses,
  ),
  dependencies: collect_uses,
)
