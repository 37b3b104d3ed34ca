inlining_uses = ['shim', 'toolchain']
sources += files(
  'remarks.cpp',
  'replay.cpp',
  'replay_file.cpp',
  'replay_render.cpp',
  'site_locator.cpp',
  'spellings.cpp',
)
