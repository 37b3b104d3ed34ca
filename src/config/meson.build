config_uses = [buildsys, collect, compare, store]
config = declare_dependency(
  link_with: static_library(
    'config',
    files(
      'config.cpp',
      'read_sampling.cpp',
      'read_service.cpp',
      'read_settings.cpp',
      'recipe.cpp',
      'settings.cpp',
      'starter.cpp',
      'table.cpp',
    ),
    dependencies: [config_uses, dependency('tomlplusplus', include_type: 'system')],
  ),
  dependencies: config_uses,
)
