inlining_uses = ['profile', 'reference']
sources += files(
  'advice.cpp',
  'changed_calls.cpp',
  'early_inliner.cpp',
  'first_lines.cpp',
  'hotness.cpp',
  'module_remarks.cpp',
  'object_counts.cpp',
  'obstacles.cpp',
  'remarks.cpp',
  'replay.cpp',
  'replay_file.cpp',
  'replay_render.cpp',
  'site_locator.cpp',
  'spellings.cpp',
)
