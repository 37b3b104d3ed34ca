buildsys_uses = [toolchain, shim]
buildsys = declare_dependency(
  link_with: static_library(
    'buildsys',
    files(
      'adapter.cpp',
      'build.cpp',
      'cmake.cpp',
      'evidence.cpp',
      'make.cpp',
      'meson.cpp',
      'shim_setup.cpp',
      'side_compiles.cpp',
      'source_tree.cpp',
    ),
    dependencies: buildsys_uses,
  ),
  dependencies: buildsys_uses,
)
