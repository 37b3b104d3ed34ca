daemon_uses = ['site']
sources += files(
  'admission.cpp',
  'byte_range.cpp',
  'client.cpp',
  'daemon.cpp',
  'follow.cpp',
  'http.cpp',
  'limited_server.cpp',
  'log.cpp',
  'order.cpp',
  'pages.cpp',
  'routes.cpp',
  'scheduler.cpp',
  'store_pool.cpp',
)
