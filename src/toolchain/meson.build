toolchain_uses = [support]
toolchain = declare_dependency(
  link_with: static_library(
    'toolchain',
    files(
      'bazel_flags.cpp',
      'binary.cpp',
      'option_check.cpp',
      'option_set.cpp',
      'post_link.cpp',
      'profile_record.cpp',
      'symbol_names.cpp',
      'toolchain.cpp',
    ),
    dependencies: toolchain_uses,
  ),
  dependencies: toolchain_uses,
)
