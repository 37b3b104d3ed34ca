shim_uses = ['actions']
sources += files('compiler_call.cpp', 'guide.cpp', 'objects.cpp', 'protocol.cpp')

# The executable is static, since loading libraries would cost more than its work. Debian has no
# static fmt, so the little that it needs of support is compiled again with fmt inline.
shim_program_sources = action_sources + files(
  '../actions/packed_files.cpp',
  '../support/error.cpp',
  '../support/files.cpp',
  '../support/hash.cpp',
  '../support/local_calls.cpp',
  '../support/patterns.cpp',
  '../support/text.cpp',
  'bitcode.cpp',
  'compiler_call.cpp',
  'cutting.cpp',
  'guide.cpp',
  'main.cpp',
  'marks.cpp',
  'objects.cpp',
  'promotion.cpp',
  'protocol.cpp',
  'replay.cpp',
  'replay_lines.cpp',
  'rewrite.cpp',
  'rewrite_link.cpp',
  'runner.cpp',
  'spelling.cpp',
  'treatments.cpp',
)
