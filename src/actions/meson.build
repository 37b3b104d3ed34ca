actions_uses = ['support']
sources += files('trim.cpp')

# The rest is for the shim alone.
action_sources = files(
  'action.cpp',
  'backends.cpp',
  'cache.cpp',
  'inputs.cpp',
  'observation.cpp',
  'packed_files.cpp',
)
observer_sources = files('observer.cpp')
