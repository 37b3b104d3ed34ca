tune_uses = [driver]
tune = declare_dependency(
  link_with: static_library('tune', files('steps.cpp', 'tune.cpp'), dependencies: tune_uses),
  dependencies: tune_uses,
)
