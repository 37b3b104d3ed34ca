report_uses = [store]
report = declare_dependency(
  link_with: static_library(
    'report',
    files(
      'charts.cpp',
      'comparison.cpp',
      'generation.cpp',
      'html.cpp',
      'inlines.cpp',
      'jobs.cpp',
      'pages.cpp',
      'progress.cpp',
      'sections.cpp',
    ),
    dependencies: report_uses,
  ),
  dependencies: report_uses,
)
