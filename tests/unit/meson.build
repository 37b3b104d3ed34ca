gtest = dependency('gtest', main: true, required: get_option('tests'), include_type: 'system')
if not gtest.found()
  subdir_done()
endif

# One program per module, from the files named here.
unit_tests = {
  'profile': [profile, files('profile/weights_test.cpp')],
  'shim': [shim, files('shim/shim_test.cpp')],
  'support': [support, files('support/text_test.cpp')],
}
foreach name, parts : unit_tests
  test(name, executable(name + '_test', parts[1], dependencies: [parts[0], gtest]), timeout: 300)
endforeach
