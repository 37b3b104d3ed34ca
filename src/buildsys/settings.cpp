#include "pgoloop/buildsys/settings.hpp"

#include <fmt/core.h>
#include <llvm/Support/Threading.h>

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {

std::optional<fs::path> shared_cache(const HostSettings& host, const fs::path& project) {
  if (host.cache.directory.empty()) return std::nullopt;
  return (project / host.cache.directory).lexically_normal();
}

fs::path action_cache(const HostSettings& host, const fs::path& project, const fs::path& in_store) {
  const std::optional<fs::path> shared = shared_cache(host, project);
  if (!shared) return in_store;
  // It would be copied and hashed as a part of the source.
  if (relative_inside(*shared, project)) {
    throw bad_input("the cache's folder is inside the project: " + shared->string(),
                    "set directory under [cache], or $PGOLOOP_CACHE, to a folder outside it");
  }
  std::error_code reason;
  fs::create_directories(*shared, reason);
  if (reason) {
    throw bad_input(fmt::format("cannot make the cache's folder {}: {}", shared->string(), reason.message()),
                    "check directory under [cache], and $PGOLOOP_CACHE");
  }
  return *shared;
}

int job_count(const HostSettings& host) {
  return host.jobs.value_or(static_cast<int>(llvm::hardware_concurrency().compute_thread_count()));
}

std::string variable_for_build(const HostSettings& host, const char* name) {
  const auto found = host.env.find(name);
  return found != host.env.end() ? found->second : environment_value(name);
}

Strings flags_in_compiler_variable(const HostSettings& host, const char* name) {
  const Strings words = shim::split_command_line(variable_for_build(host, name));
  return {std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); }),
          words.end()};
}

std::map<std::string, std::string> inherited_build_environment() {
  static const Strings patterns = {"*FLAGS",         "LIBS",
                                   "LDLIBS",         "CPATH",
                                   "*_INCLUDE_PATH", "LIBRARY_PATH",
                                   "LD_RUN_PATH",    "PKG_CONFIG*",
                                   "CMAKE_*",        "SOURCE_DATE_EPOCH",
                                   "CONFIG_SITE",    "CCC_OVERRIDE_OPTIONS"};
  static const Strings exceptions = {"MAKEFLAGS", "MFLAGS", "CMAKE_BUILD_PARALLEL_LEVEL"};
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string name(assignment.substr(0, assignment.find('=')));
    if (matches_any(patterns, name) && !matches_any(exceptions, name))
      variables[name] = environment_value(name.c_str());
  }
  return variables;
}

Strings ignored_files(const BuildSettings& settings, const fs::path& project) {
  Strings ignored = settings.ignore;
  for (const fs::directory_entry& entry : fs::directory_iterator(project / settings.source)) {
    if (entry.is_symlink() && entry.path().filename().string().starts_with("bazel-"))
      ignored.push_back(entry.path().filename());
  }
  return ignored;
}

}  // namespace pgoloop::buildsys
