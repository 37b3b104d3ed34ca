toolchain_uses = ['support']
sources += files(
  'bazel_flags.cpp',
  'binary.cpp',
  'libraries.cpp',
  'option_check.cpp',
  'option_set.cpp',
  'post_link.cpp',
  'runtime.cpp',
  'symbol_names.cpp',
  'toolchain.cpp',
)
