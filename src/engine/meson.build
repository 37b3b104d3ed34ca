engine_uses = ['source', 'store']
sources += files(
  'job.cpp',
  'project_files.cpp',
  'reasons.cpp',
  'stage_log.cpp',
)
