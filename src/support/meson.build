support_uses = []
sources += files(
  'access_watch.cpp',
  'archive.cpp',
  'confinement.cpp',
  'document.cpp',
  'error.cpp',
  'file_lock.cpp',
  'files.cpp',
  'hash.cpp',
  'installation.cpp',
  'interrupt.cpp',
  'janitor.cpp',
  'keeper.cpp',
  'log_excerpt.cpp',
  'patterns.cpp',
  'process.cpp',
  'text.cpp',
)
