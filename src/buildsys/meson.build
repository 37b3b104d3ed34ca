buildsys_uses = [toolchain, shim]
buildsys = declare_dependency(
  link_with: static_library(
    'buildsys',
    files(
      'adapter.cpp',
      'bazel.cpp',
      'bazel_actions.cpp',
      'bazel_results.cpp',
      'bazel_server.cpp',
      'build.cpp',
      'cmake.cpp',
      'evidence.cpp',
      'fragment.cpp',
      'install.cpp',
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
