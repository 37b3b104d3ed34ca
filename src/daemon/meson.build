daemon_uses = ['report', 'workflows']
sources += files(
  'client.cpp',
  'daemon.cpp',
  'follow.cpp',
  'http.cpp',
  'log.cpp',
  'order.cpp',
  'pages.cpp',
  'routes.cpp',
  'scheduler.cpp',
)
