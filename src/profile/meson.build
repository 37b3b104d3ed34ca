profile_uses = [toolchain]
profile = declare_dependency(
  link_with: static_library(
    'profile',
    files(
      'admit.cpp',
      'merge.cpp',
      'profdata.cpp',
      'read.cpp',
    ),
    dependencies: profile_uses,
  ),
  dependencies: profile_uses,
)
