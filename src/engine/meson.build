engine_uses = ['source', 'store']
sources += files(
  'job.cpp',
  'project_files.cpp',
)
