if not gtest.found() or not cxx.has_argument('-fsanitize=fuzzer-no-link')
  subdir_done()
endif

# Each target compiles its parser anew, optimized and with the counters that guide libFuzzer.
foreach name, parser : {
  'archives': ['support/archive', 'workflows/archive_format'],
  'command_lines': ['shim/compiler_call', 'shim/cutting', 'shim/rewrite', 'shim/rewrite_link', 'shim/spelling'],
  'remarks': ['inlining/early_inliner', 'inlining/module_remarks'],
  'replay_files': ['inlining/replay', 'inlining/replay_file', 'inlining/replay_render'],
  'traces': ['profile/trace_file', 'profile/trace_parser'],
}
  parser_sources = []
  foreach file : parser
    parser_sources += files('../../src' / file + '.cpp')
  endforeach
  executable(
    name,
    [name + '.cpp', 'entry.cpp', 'sanitizer_options.cpp'] + parser_sources,
    cpp_args: '-fsanitize=fuzzer-no-link',
    link_args: '-fsanitize=fuzzer',
    override_options: 'optimization=1',
    include_directories: include_directories('../../src/inlining', '../../src/profile', '../../src/shim', '../../src/workflows'),
    dependencies: core,
    build_by_default: false,
  )
endforeach
