gtest = dependency('gtest', main: true, required: get_option('tests'), include_type: 'system')
if not gtest.found()
  subdir_done()
endif

unit_tests = files(
  'actions/action_test.cpp',
  'audit/differences_test.cpp',
  'compare/statistics_test.cpp',
  'config/record_test.cpp',
  'config/settings_test.cpp',
  'coverage/gaps_test.cpp',
  'engine/reasons_test.cpp',
  'engine/stage_log_test.cpp',
  'inlining/advice_test.cpp',
  'inlining/hotness_test.cpp',
  'inlining/replay_file_test.cpp',
  'inlining/replay_test.cpp',
  'profile/trace_parser_test.cpp',
  'profile/weights_test.cpp',
  'reference/differences_test.cpp',
  'reference/guidance_test.cpp',
  'shim/shim_test.cpp',
  'stages/reuse_test.cpp',
  'stages/training_test.cpp',
  'store/retention_test.cpp',
  'support/document_test.cpp',
  'support/log_excerpt_test.cpp',
  'support/text_test.cpp',
  'toolchain/option_set_test.cpp',
  'workflows/planning_test.cpp',
  'workflows/search_test.cpp',
)
if can_sample
  unit_tests += files('sampler/availability_test.cpp', 'sampler/instruction_test.cpp', 'sampler/path_test.cpp')
endif

unit_test_program = executable(
  'unit_tests',
  unit_tests + action_sources,
  cpp_pch: 'pch/unit_pch.hpp',
  cpp_args: [
    '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures/sampler'),
    '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  ],
  include_directories: include_directories('../../src/audit', '../../src/inlining', '../../src/profile', '../../src/reference', '../../src/sampler', '../../src/stages'),
  dependencies: [core, gtest],
)
test('unit', unit_test_program, timeout: 300)
