gtest = dependency('gtest', main: true, required: get_option('tests'), include_type: 'system')
if not gtest.found()
  subdir_done()
endif

unit_tests = files(
  '../../src/shim/bitcode.cpp',
  '../../src/shim/promotion.cpp',
  '../fuzz/sanitizer_options.cpp',
  'actions/action_test.cpp',
  'audit/differences_test.cpp',
  'buildsys/seal_test.cpp',
  'cluster/pool_test.cpp',
  'collect/code_kinds_test.cpp',
  'compare/statistics_test.cpp',
  'config/record_test.cpp',
  'config/settings_test.cpp',
  'coverage/gaps_test.cpp',
  'daemon/byte_range_test.cpp',
  'engine/reasons_test.cpp',
  'engine/stage_log_test.cpp',
  'inlining/advice_test.cpp',
  'inlining/hotness_test.cpp',
  'inlining/first_lines_test.cpp',
  'inlining/newer_remarks_test.cpp',
  'inlining/replay_file_test.cpp',
  'inlining/replay_test.cpp',
  'profile/folding_test.cpp',
  'profile/newer_llvm_test.cpp',
  'profile/trace_parser_test.cpp',
  'profile/weights_test.cpp',
  'reference/differences_test.cpp',
  'reference/guidance_test.cpp',
  'reference/runtime_rules_test.cpp',
  'remote/bundle_test.cpp',
  'shim/promotion_test.cpp',
  'shim/shim_test.cpp',
  'site/site_test.cpp',
  'stages/reuse_test.cpp',
  'stages/training_test.cpp',
  'store/retention_test.cpp',
  'support/document_test.cpp',
  'support/log_excerpt_test.cpp',
  'support/process_test.cpp',
  'support/text_test.cpp',
  'toolchain/bazel_flags_test.cpp',
  'toolchain/option_set_test.cpp',
  'workflows/bisect_test.cpp',
  'workflows/planning_test.cpp',
  'workflows/search_test.cpp',
)
if can_sample
  unit_tests += files('sampler/availability_test.cpp', 'sampler/harmless_test.cpp', 'sampler/instruction_test.cpp', 'sampler/path_test.cpp')
endif

# The upper modules are slow to compile, and the tests need only a few of their files.
fs = import('fs')
upper_modules = ['cli', 'daemon', 'pipeline', 'report', 'site', 'workflows']
needed_of_them = ['bisect_search', 'byte_range', 'fit_plan', 'planning', 'risks', 'speed_series', 'suspects', 'tune_search', 'tune_steps']
tested_sources = []
foreach file : sources
  if fs.name(fs.parent(file)) not in upper_modules or fs.stem(file) in needed_of_them
    tested_sources += file
  endif
endforeach

unit_test_program = executable(
  'unit_tests',
  unit_tests + action_sources,
  cpp_pch: 'pch/unit_pch.hpp',
  cpp_args: [
    '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures/sampler'),
    '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  ],
  include_directories: include_directories('../../include', '../../src/audit', '../../src/collect', '../../src/daemon', '../../src/inlining', '../../src/profile', '../../src/reference', '../../src/sampler', '../../src/shim', '../../src/site', '../../src/stages'),
  objects: core_library.extract_objects(tested_sources),
  dependencies: [libraries, gtest],
)
test('unit', unit_test_program, timeout: 900)
