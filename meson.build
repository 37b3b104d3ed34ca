project(
  'pgoloop',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=2'],
)

cxx = meson.get_compiler('cpp')
add_project_arguments(
  cxx.get_supported_arguments('-Wshadow', '-Wno-missing-field-initializers', '-fpch-instantiate-templates'),
  '-ffunction-sections',
  '-fdata-sections',
  language: 'cpp',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'cpp')
headers = include_directories('include')
shim_directory = get_option('libexecdir') / 'pgoloop'
page_directory = get_option('datadir') / 'pgoloop' / 'pages'
recipe_directory = get_option('datadir') / 'pgoloop' / 'recipes'

# Meson's own LLVM lookup finds only the distribution's default version. LLVM is linked statically
# because loading libLLVM.so costs 20 ms at every start.
llvm_config = find_program('llvm-config-22', 'llvm-config', version: '>=22')
llvm_headers = '-isystem' + run_command(llvm_config, '--includedir', check: true).stdout().strip()
llvm = declare_dependency(
  compile_args: llvm_headers,
  link_args: run_command(
    llvm_config, '--link-static', '--libfiles',
    'analysis', 'profiledata', 'remarks', 'object', 'bitreader', 'demangle',
    check: true,
  ).stdout().split(),
  dependencies: [dependency('zlib'), dependency('libzstd')],
)
fmt = dependency('fmt', include_type: 'system')
libraries = [
  llvm,
  fmt,
  dependency('CLI11', include_type: 'system'),
  dependency('cpp-httplib', include_type: 'system'),
  dependency('libarchive', include_type: 'system'),
  dependency('nlohmann_json', include_type: 'system'),
  dependency('spdlog', include_type: 'system'),
  dependency('sqlite3', version: '>=3.38'),
  dependency('SQLiteCpp', include_type: 'system'),
  dependency('threads'),
  dependency('tomlplusplus', include_type: 'system'),
  # Debian's Zydis has no pkg-config file.
  cxx.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
]

cxx.has_header('kainjow/mustache.hpp', required: true)

# Each module adds its files, and names the modules that it may use; an integration test holds its
# includes to that. They make one library, because Meson compiles a header anew for each target.
sources = []
foreach module : [
  'support', 'source', 'actions', 'remote', 'cluster', 'shim', 'toolchain', 'reference', 'buildsys', 'profile', 'sampler', 'collect', 'audit', 'inlining',
  'compare', 'coverage', 'model', 'store', 'config', 'engine', 'stages', 'pipeline', 'workflows', 'report', 'site', 'daemon', 'cli',
]
  subdir('src' / module)
endforeach

prefix = get_option('prefix')
core_library = static_library(
  'pgoloop-core',
  sources,
  cpp_pch: 'pch/pgoloop_pch.hpp',
  cpp_args: [
    '-DPGOLOOP_VERSION="@0@"'.format(meson.project_version()),
    '-DPGOLOOP_BINDIR="@0@"'.format(prefix / get_option('bindir')),
    '-DPGOLOOP_SHIM="@0@"'.format(prefix / shim_directory / 'pgoloop-shim'),
    '-DPGOLOOP_PAGES="@0@"'.format(prefix / page_directory),
    '-DPGOLOOP_D3="@0@"'.format(get_option('d3')),
    '-DPGOLOOP_RECIPES="@0@"'.format(prefix / recipe_directory),
  ],
  include_directories: headers,
  dependencies: libraries,
)
core = declare_dependency(link_with: core_library, include_directories: headers, dependencies: libraries)

pgoloop = executable('pgoloop', 'src/cli/main.cpp', dependencies: core, install: true)

executable(
  'pgoloop-shim',
  shim_program_sources,
  include_directories: headers,
  cpp_args: [llvm_headers, '-DFMT_HEADER_ONLY'],
  link_args: ['-static', run_command(llvm_config, '--link-static', '--libfiles', 'object', check: true).stdout().split()],
  cpp_pch: 'pch/shim_pch.hpp',
  dependencies: [fmt.partial_dependency(includes: true), dependency('libzstd', static: true), dependency('zlib', static: true)],
  install: true,
  install_dir: shim_directory,
)

# These two are preloaded into other programs.
foreach name, library_sources : {'pgoloop-observer': observer_sources, 'pgoloop-write-marker': write_marker_sources}
  shared_module(
    name,
    library_sources,
    name_prefix: '',
    include_directories: headers,
    cpp_args: ['-fno-exceptions', '-fno-threadsafe-statics'],
    install: true,
    install_dir: shim_directory,
  )
endforeach

# This one is linked into instrumented programs, by whichever clang and linker they use.
static_library(
  'pgoloop-counts',
  count_guard_sources,
  cpp_args: ['-fno-exceptions', '-fno-stack-protector', '-fno-sanitize=all', '-U_FORTIFY_SOURCE', '-g0'],
  override_options: ['b_lto=false', 'b_coverage=false'],
  pic: true,
  install: true,
  install_dir: shim_directory,
)

datadir = get_option('datadir')
foreach kind, place : {
  'man': ['pgoloop.1', get_option('mandir') / 'man1'],
  'zsh': ['_pgoloop', datadir / 'zsh/site-functions'],
}
  custom_target(output: place[0], command: [pgoloop, 'manual', kind], capture: true, install: true, install_dir: place[1])
endforeach
install_data('README.md', install_dir: datadir / 'doc/pgoloop')
install_subdir('docs', install_dir: datadir / 'doc/pgoloop')

# Its file has the program's name, so it needs a folder of its own.
subdir('src/cli/bash')
subdir('pages')
subdir('recipes')
subdir('tests/unit')
subdir('tests/fuzz')
