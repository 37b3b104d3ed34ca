collect_uses = [profile, sampler]
collect = declare_dependency(
  link_with: static_library(
    'collect',
    files(
      'counters.cpp',
      'samplers.cpp',
      'samples.cpp',
      'script.cpp',
      'workload.cpp',
    ),
    dependencies: collect_uses,
  ),
  dependencies: collect_uses,
)
