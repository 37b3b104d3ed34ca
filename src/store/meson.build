store_uses = ['model']
sources += files(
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
)
