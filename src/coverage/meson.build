coverage_uses = ['profile', 'reference']
sources += files(
  'code_map.cpp',
  'gaps.cpp',
  'heat.cpp',
  'survey.cpp',
)
