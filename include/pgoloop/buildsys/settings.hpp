// The [build] table, in two parts. docs/settings.md describes each key.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "pgoloop/cluster/settings.hpp"
#include "pgoloop/remote/settings.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::buildsys {

// What __FILE__ is. Only a relative one gives the same binary in every checkout.
enum class FileMacro { Relative, Absolute };

inline const Strings& names_of(FileMacro) {
  static const Strings names = {"relative", "absolute"};
  return names;
}

// The part that belongs to a plan.
struct BuildSettings {
  std::string system;  // empty: detect it
  fs::path source;     // the subfolder with the top build file
  std::string preset;
  std::string prepare;
  std::string command;
  Strings targets;
  Strings args;
  Strings build_args;
  Strings startup_args;
  Strings outputs;
  Strings ignore;
  Strings no_lto;
  Strings no_profile;
  Strings own_linker;
  Strings fat_libraries;
  FileMacro file_macro = FileMacro::Relative;

  bool operator==(const BuildSettings&) const = default;
};

struct CacheSettings {
  bool enabled = true;
  fs::path directory = environment_value("PGOLOOP_CACHE");  // empty: in the store
  std::optional<std::uint64_t> max_bytes = 10'000'000'000;
  remote::RemoteSettings remote;
};

// The part that is about this machine, or may be secret. No generation records it.
struct HostSettings {
  std::map<std::string, std::string> env;
  std::optional<int> jobs;
  std::optional<std::uint64_t> max_memory_bytes = 4'000'000'000;
  std::optional<bool> ccache;  // unset: on if the environment or `args` ask for ccache
  std::string install;
  Strings install_writes;
  CacheSettings cache;
  cluster::ClusterSettings cluster;
};

// Nothing if actions are cached in the store.
std::optional<fs::path> shared_cache(const HostSettings& host, const fs::path& project);
// That one, which is made if need be, or else `in_store`.
fs::path action_cache(const HostSettings& host, const fs::path& project, const fs::path& in_store);
int job_count(const HostSettings& host);
// As the build will see it; empty if it is not set.
std::string variable_for_build(const HostSettings& host, const char* name);
// The flags that follow the compiler in $CC or $CXX, as in CC="ccache clang -m64".
Strings flags_in_compiler_variable(const HostSettings& host, const char* name);

// The variables of our own environment that steer builds.
std::map<std::string, std::string> inherited_build_environment();
// `ignore`, and the links that the user's own Bazel builds have left in the project.
Strings ignored_files(const BuildSettings& settings, const fs::path& project);

}  // namespace pgoloop::buildsys
