gtest = dependency('gtest', main: true, required: get_option('tests'), include_type: 'system')
if not gtest.found()
  subdir_done()
endif

profile_inside = declare_dependency(include_directories: include_directories('../../src/profile'))

# One program per module, from the files named here.
unit_tests = {
  'compare': [compare, files('compare/statistics_test.cpp')],
  'inlining': [inlining, files('inlining/replay_file_test.cpp')],
  'profile': [[profile, profile_inside], files('profile/trace_parser_test.cpp', 'profile/weights_test.cpp')],
  'shim': [shim, files('shim/shim_test.cpp')],
  'support': [support, files('support/text_test.cpp')],
}
if can_sample
  sampler_inside = declare_dependency(
    compile_args: '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures/sampler'),
    include_directories: include_directories('../../src/sampler'),
    dependencies: sampler,
  )
  sampler_tests = files('sampler/availability_test.cpp', 'sampler/instruction_test.cpp', 'sampler/path_test.cpp')
  unit_tests += {'sampler': [sampler_inside, sampler_tests]}
endif
foreach name, parts : unit_tests
  test(name, executable(name + '_test', parts[1], dependencies: [parts[0], gtest]), timeout: 300)
endforeach
