report_uses = [store]
report = declare_dependency(
  link_with: static_library(
    'report',
    files(
      'generation.cpp',
      'inlines.cpp',
      'jobs.cpp',
      'progress.cpp',
    ),
    dependencies: report_uses,
  ),
  dependencies: report_uses,
)
