site_uses = ['report', 'workflows']
sources += files(
  'bisection_part.cpp',
  'charts.cpp',
  'comparison_page.cpp',
  'comparison_tables.cpp',
  'coverage_part.cpp',
  'generation_page.cpp',
  'history_pages.cpp',
  'inlines_part.cpp',
  'job_page.cpp',
  'links.cpp',
  'logs.cpp',
  'render.cpp',
  'source_page.cpp',
  'speed_series.cpp',
  'suspects.cpp',
  'table.cpp',
)
