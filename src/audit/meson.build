audit_uses = [shim, toolchain]
audit = declare_dependency(
  link_with: static_library(
    'audit',
    files(
      'audit.cpp',
      'differences.cpp',
      'expansion.cpp',
      'link_inputs.cpp',
      'observed.cpp',
      'phase.cpp',
      'watch.cpp',
    ),
    dependencies: audit_uses,
  ),
  dependencies: audit_uses,
)
