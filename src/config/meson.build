config_uses = ['store']
sources += files(
  'config.cpp',
  'first_format.cpp',
  'read_settings.cpp',
  'recipe.cpp',
  'record.cpp',
  'reference.cpp',
  'setting_fields.cpp',
  'settings.cpp',
  'starter.cpp',
  'table.cpp',
)
