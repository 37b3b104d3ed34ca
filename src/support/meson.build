support_uses = [llvm, fmt, json, threads]
support = declare_dependency(
  link_with: static_library(
    'support',
    files(
      'access_watch.cpp',
      'archive.cpp',
      'error.cpp',
      'file_lock.cpp',
      'files.cpp',
      'hash.cpp',
      'interrupt.cpp',
      'json.cpp',
      'keeper.cpp',
      'log_excerpt.cpp',
      'process.cpp',
      'text.cpp',
    ),
    include_directories: headers,
    dependencies: support_uses,
  ),
  include_directories: headers,
  dependencies: support_uses,
)
