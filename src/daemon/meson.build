daemon_uses = [driver, report]
daemon = declare_dependency(
  link_with: static_library(
    'daemon',
    files(
      'client.cpp',
      'daemon.cpp',
      'follow.cpp',
      'http.cpp',
      'log.cpp',
      'order.cpp',
      'pages.cpp',
      'routes.cpp',
      'scheduler.cpp',
    ),
    cpp_args: '-DPGOLOOP_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [
      daemon_uses,
      dependency('cpp-httplib', include_type: 'system'),
      dependency('spdlog', include_type: 'system'),
    ],
  ),
  dependencies: daemon_uses,
)
