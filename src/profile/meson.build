profile_uses = [toolchain]
profile = declare_dependency(
  link_with: static_library(
    'profile',
    files(
      'admit.cpp',
      'bolt.cpp',
      'flatten.cpp',
      'merge.cpp',
      'perf_data.cpp',
      'probes.cpp',
      'profdata.cpp',
      'profgen.cpp',
      'profiled_binary.cpp',
      'read.cpp',
      'respell.cpp',
      'sample_file.cpp',
      'sample_merge.cpp',
      'sample_summary.cpp',
      'staleness.cpp',
      'trace_file.cpp',
      'trace_parser.cpp',
      'trace_splitter.cpp',
    ),
    dependencies: profile_uses,
  ),
  dependencies: profile_uses,
)
