driver_uses = [config, store, audit, inlining]
driver = declare_dependency(
  link_with: static_library(
    'driver',
    files(
      'audit_messages.cpp',
      'audit_stage.cpp',
      'build_options.cpp',
      'build_stage.cpp',
      'contexts.cpp',
      'doctor.cpp',
      'inline_stages.cpp',
      'installation.cpp',
      'job.cpp',
      'profile_source.cpp',
      'profile_stages.cpp',
      'project_files.cpp',
      'replay_plan.cpp',
      'run.cpp',
      'sample_profile_stages.cpp',
      'sample_stage.cpp',
      'train_stage.cpp',
      'workload_stage.cpp',
    ),
    cpp_args: [
      '-DPGOLOOP_VERSION="@0@"'.format(meson.project_version()),
      '-DPGOLOOP_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
      '-DPGOLOOP_SHIM="@0@"'.format(get_option('prefix') / shim_directory / 'pgoloop-shim'),
      '-DPGOLOOP_RECIPES="@0@"'.format(get_option('prefix') / recipe_directory),
    ],
    dependencies: driver_uses,
  ),
  dependencies: driver_uses,
)
