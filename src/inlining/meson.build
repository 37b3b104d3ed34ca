inlining_uses = [shim, toolchain]
inlining = declare_dependency(
  link_with: static_library(
    'inlining',
    files(
      'remarks.cpp',
      'replay.cpp',
      'replay_file.cpp',
      'replay_render.cpp',
      'site_locator.cpp',
      'spellings.cpp',
    ),
    dependencies: inlining_uses,
  ),
  dependencies: inlining_uses,
)
