cli_uses = [driver, report, sampler]
cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'audit.cpp',
      'command.cpp',
      'doctor.cpp',
      'gc.cpp',
      'init.cpp',
      'inlines.cpp',
      'label.cpp',
      'list.cpp',
      'logs.cpp',
      'profile.cpp',
      'profile_probes.cpp',
      'profile_show.cpp',
      'record.cpp',
      'run.cpp',
      'show.cpp',
    ),
    cpp_args: '-DPGOLOOP_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [cli_uses, dependency('CLI11', include_type: 'system')],
  ),
  dependencies: cli_uses,
)
