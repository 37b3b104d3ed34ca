actions_uses = ['support']
sources += files('packed_files.cpp', 'trim.cpp')

# These are for the shim.
action_sources = files(
  'action.cpp',
  'backends.cpp',
  'cache.cpp',
  'inputs.cpp',
  'kept_backends.cpp',
  'nodes.cpp',
  'observation.cpp',
)
observer_sources = files('observer.cpp')
