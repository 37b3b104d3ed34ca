store_uses = ['model']
sources += files(
  'bisections.cpp',
  'cleanup.cpp',
  'generations.cpp',
  'inlines.cpp',
  'integrity.cpp',
  'jobs.cpp',
  'labels.cpp',
  'opening.cpp',
  'profiles.cpp',
  'schema.cpp',
  'search.cpp',
  'speeds.cpp',
  'sql.cpp',
  'stages.cpp',
  'store.cpp',
  'uploads.cpp',
)
