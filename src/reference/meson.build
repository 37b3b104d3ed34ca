reference_uses = ['shim', 'toolchain']
sources += files(
  'causes.cpp',
  'differences.cpp',
  'flag_differences.cpp',
  'generated_text.cpp',
  'guidance.cpp',
  'interface.cpp',
  'interface_differences.cpp',
  'link_graph.cpp',
  'link_inputs.cpp',
  'linker_habits.cpp',
  'mending.cpp',
  'notes.cpp',
  'object_symbols.cpp',
  'runtime_rules.cpp',
  'verification.cpp',
)
