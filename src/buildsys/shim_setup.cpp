#include "shim_setup.hpp"

#include "patterns.hpp"
#include "pgoloop/actions/action.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/installation.hpp"

namespace pgoloop::buildsys {
namespace {

bool wants_ccache(const BuildSite& site) {
  if (site.host.ccache) return *site.host.ccache;
  if (!environment_value("CCACHE_DISABLE").empty()) return false;
  Strings clues = site.settings.args;
  for (const char* name : {"CC", "CXX", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER", "PATH"}) {
    clues.push_back(variable_for_build(site.host, name));
  }
  return any_contains(clues, "ccache") && find_program("ccache");
}

void link_programs(const BuildRequest& request) {
  const fs::path bin = request.tree.bin();
  // Also under gcc's names, for build files that spell the compiler out.
  const std::string version = fmt::format("-{}", request.toolchain.major);
  const Strings compilers = {"clang", "clang++", "clang" + version,      "clang++" + version,   "cc", "c++",
                             "gcc",   "g++",     "x86_64-linux-gnu-gcc", "x86_64-linux-gnu-g++"};
  for (const std::string& name : compilers) fs::create_symlink(shim_program(), bin / name);
  fs::create_symlink(shim_program(), bin / "ld");
  // GNU binutils index bitcode only with a plugin of the same LLVM version.
  for (const std::string name : {"ar", "ranlib", "nm"}) {
    const fs::path tool = request.toolchain.tool("llvm-" + name);
    for (const char* prefix : {"", "llvm-", "gcc-"}) fs::create_symlink(tool, bin / (prefix + name));
  }
}

// A build system looks for clang-scan-deps and the like beside the compiler. They stay off PATH, where they
// would hide the user's own.
void link_neighbours(const BuildRequest& request) {
  const fs::path tools = request.tree.tools();
  for (const char* name : {"clang", "clang++"}) fs::create_symlink(shim_program(), tools / name);
  for (const fs::directory_entry& tool : fs::directory_iterator(request.toolchain.tools_directory)) {
    const fs::path name = tool.path().filename();
    // The folder may be /usr/bin.
    if (!matches_any({"clang-*", "llvm-*", "ld.lld", "lld"}, name)) continue;
    const bool is_shimmed = fs::is_symlink(request.tree.bin() / name);
    fs::create_symlink(is_shimmed ? request.tree.bin() / name : tool.path(), tools / name);
  }
}

void configure_cache(const BuildRequest& request, shim::ShimConfig& config) {
  const OptionSet& options = request.options;
  config.compiler_identity = request.toolchain.identity.hex;
  config.observer = observer_library();
  if (request.host.cache.enabled) config.cache = action_cache(request.host, request.project, request.cache);
  config.helpers = request.helpers;
  if (options.profile) config.profile_folder = options.profile->file.parent_path();
  // With counts, a whole compile always gives its remarks a hotness, at a cost that is quadratic in a
  // function's size. The back half does not, so cutting pays even without the cache.
  const bool avoids_hotness = options.record_inlines && options.profile && !is_sampled(options.profile->kind);
  if (request.host.cache.enabled || avoids_hotness) config.front_flags = options.front_end_flags();
  if (request.host.cache.enabled) config.plain_front_flags = options.without_profile().front_end_flags();
}

// ccache knows a file that an LLVM option names by its path alone. `request.options` names each such
// file by its content, so a key over the flags covers them.
void configure_ccache(const BuildRequest& request, shim::ShimConfig& config) {
  // One of its hits writes no remarks.
  if (request.options.record_inlines || !wants_ccache(request)) return;
  const auto ccache = find_program("ccache");
  if (!ccache)
    throw bad_input("[build] ccache is on, but ccache is not on PATH", "install it, or turn that off");
  config.ccache = *ccache;
  config.ccache_environment = {"CCACHE_NOHASHDIR=1",
                               "CCACHE_COMPILERCHECK=string:" + request.toolchain.identity.hex};
}

void add_link_support(const BuildRequest& request, shim::ShimConfig& config) {
  const std::string source = request.options.link_support_source();
  if (source.empty()) return;
  const fs::path file = request.tree.root / "pgoloop-support.c";
  const fs::path object = request.tree.root / "pgoloop-support.o";
  write_file(file, source);
  const Captured compiled = capture({request.toolchain.clang, "-fPIC", "-c", file, "-o", object});
  if (!compiled.exit.ok())
    throw failure("cannot compile " + file.string() + "\n" + compiled.output, "run 'pgoloop doctor'");
  append(config.link_flags, {"-Xlinker", object});
  append(config.own_linker_flags, {"-Xlinker", object});
  config.direct_linker_flags.push_back(object);
}

void add_profile_runtime(const BuildRequest& request, shim::ShimConfig& config) {
  if (request.options.instrumentation == Instrumentation::None) return;
  Strings guard;
  if (request.options.guards_counts)
    guard = {"--push-state", "--whole-archive", count_guard_library(), "--pop-state"};
  for (const std::string& word : guard) append(config.runtime_flags, {"-Xlinker", word});
  append(config.direct_linker_flags, guard);
  append(config.direct_linker_flags,
         {"--build-id=sha1", "-u__llvm_profile_runtime", request.toolchain.profile_runtime()});
}

// For the commands that get less than all flags.
void configure_treatments(const BuildRequest& request, shim::ShimConfig& config) {
  const OptionSet& options = request.options;
  config.reach = request.guide.reach;
  if (config.reach == shim::Reach::Guided) write_guide(request.tree, request.guide.advice);
  config.honours_no_lto = request.guide.honours_no_lto && options.lto != Lto::None;
  config.no_lto_patterns = request.settings.no_lto;
  config.no_profile_patterns = request.settings.no_profile;

  OptionSet without_lto = options.without_lto();
  config.no_lto_flags = without_lto.prelink_flags();
  without_lto.record_inlines = false;
  config.archived_flags = without_lto.prelink_flags();
  config.no_profile_flags = options.without_profile().prelink_flags();
  config.dispensable_flags = options.dispensable_flags();
  config.own_linker_flags = options.own_linker_flags();
}

}  // namespace

shim::ShimConfig install_shim(const BuildRequest& request, const BuildSystem& system) {
  const shim::TreeLayout& tree = request.tree;
  if (contains(tree.root.string(), ":")) {
    throw bad_input("the store's path has a colon, so it cannot go on PATH: " + tree.root.string(),
                    "keep the store elsewhere with --store");
  }
  for (const fs::path& directory : {tree.bin(), tree.tools(), tree.scratch(), tree.remarks()})
    fs::create_directory(directory);
  for (const fs::path& log : {tree.commands(), tree.reads()}) write_file(log, "");
  link_programs(request);
  link_neighbours(request);

  const OptionSet& options = request.options;
  for (const auto& [name, text] : options.replay.files) {
    fs::create_directories(tree.replay());
    write_file(tree.replay() / name, text);
  }
  shim::ShimConfig config{.record_inlines = options.record_inlines,
                          .clang = request.toolchain.clang,
                          .linker = request.toolchain.tool("ld.lld"),
                          .default_level = system.traits().in_tree ? "-O2" : "",
                          .compile_defaults = options.prelink_defaults(),
                          .compile_flags = options.prelink_flags(),
                          .link_defaults = options.postlink_defaults(),
                          .link_flags = options.postlink_flags(),
                          .program_flags = options.program_flags(),
                          .library_flags = options.library_flags(),
                          .distributed_flags = options.distributed_backend_flags(),
                          .conflicting_flags = options.conflicting_flags()};
  if (!system.builds_in_copy(request.settings)) {
    config.project = request.project;
    config.checkout = source::checkout_root(request.project);
    write_file(tree.scratch() / actions::project_note, config.project);
  }
  if (request.settings.file_macro == FileMacro::Absolute) config.file_macro_root = request.project;
  configure_treatments(request, config);
  configure_cache(request, config);
  configure_ccache(request, config);
  add_link_support(request, config);
  add_profile_runtime(request, config);
  return config;
}

Environment build_environment(const BuildSite& site, const BuildSystem& system) {
  Environment environment(site.host.env.begin(), site.host.env.end());
  environment["PATH"] = site.tree.bin().string() + ":" + variable_for_build(site.host, "PATH");
  for (const auto& [variable, name] : {std::pair{"CC", "clang"}, {"CXX", "clang++"}}) {
    // A tree of the first release has no tools/.
    const fs::path folder = fs::exists(site.tree.tools()) ? site.tree.tools() : site.tree.bin();
    Strings words = {system.traits().takes_compiler_path ? (folder / name).string() : name};
    append(words, flags_in_compiler_variable(site.host, variable));
    environment[variable] = shell_join(words);
  }
  environment["PGOLOOP_BUILD"] = system.build_directory(site.tree);
  environment["PGOLOOP_JOBS"] = std::to_string(job_count(site.host));
  // Code generators and checks are instrumented too, and their counts must go nowhere.
  environment["LLVM_PROFILE_FILE"] = "/dev/null";
  // A cache in front of the shim cannot see our flags, and would serve objects of another profile.
  environment["CCACHE_DISABLE"] = "1";
  environment["SCCACHE_RECACHE"] = "1";
  for (const char* inherited :
       {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "AR", "RANLIB", "NM", "CC_LD", "CXX_LD"}) {
    environment.try_emplace(inherited, std::nullopt);
  }
  return environment;
}

}  // namespace pgoloop::buildsys
