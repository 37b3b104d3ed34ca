sqlite = [dependency('SQLiteCpp', include_type: 'system'), dependency('sqlite3', version: '>=3.38')]
store_uses = [toolchain]
store = declare_dependency(
  link_with: static_library(
    'store',
    files(
      'cleanup.cpp',
      'generations.cpp',
      'inlines.cpp',
      'jobs.cpp',
      'labels.cpp',
      'profiles.cpp',
      'schema.cpp',
      'speeds.cpp',
      'stages.cpp',
      'store.cpp',
      'uploads.cpp',
    ),
    dependencies: [store_uses, sqlite],
  ),
  dependencies: store_uses,
)
