cli_uses = [support]
cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'command.cpp',
    ),
    cpp_args: '-DPGOLOOP_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [cli_uses, dependency('CLI11', include_type: 'system')],
  ),
  dependencies: cli_uses,
)
