compare_uses = [profile]
compare = declare_dependency(
  link_with: static_library(
    'compare',
    files('bench.cpp', 'decisions.cpp', 'profiles.cpp', 'statistics.cpp'),
    dependencies: compare_uses,
  ),
  dependencies: compare_uses,
)
