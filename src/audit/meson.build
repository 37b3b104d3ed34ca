audit_uses = ['shim', 'toolchain']
sources += files(
  'audit.cpp',
  'differences.cpp',
  'expansion.cpp',
  'link_inputs.cpp',
  'observed.cpp',
  'phase.cpp',
  'watch.cpp',
)
