// One build of the project, from nothing, in a tree of its own.
#pragma once

#include <set>
#include <vector>

#include <memory>
#include "pgoloop/buildsys/settings.hpp"
#include "pgoloop/buildsys/source_tree.hpp"
#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::buildsys {

// What the builds of one job share: Bazel's server takes seconds to start.
struct BuildSession {
  struct Bazel;
  std::shared_ptr<Bazel> bazel;
};

struct BuildRequest {
  const BuildSettings& settings;  // resolved
  const Toolchain& toolchain;
  const OptionSet& options;
  fs::path project;
  shim::TreeLayout tree;  // its source/ is in place, unless Bazel builds
  fs::path shim;
  fs::path cache;  // ThinLTO caches go below this
  fs::path log;
  Tick tick;
  BuildSession& session;
};

struct Output {
  fs::path path;  // relative to the build directory
  BinaryInfo info;
  Hash hash;
  std::uint64_t size = 0;
};

struct BuildResult {
  std::vector<shim::CommandRecord> commands;  // without checks
  std::vector<Output> outputs;
  // What the compiler and the linker read, as real paths.
  std::set<fs::path> reads;
  Strings notes;
};

// What $PGOLOOP_BUILD names.
fs::path build_directory(const BuildSettings& resolved, const shim::TreeLayout& tree);

// The variables of our own environment that steer builds.
std::map<std::string, std::string> inherited_build_environment();

BuildResult run_build(const BuildRequest& request);
// For a command that builds where it likes. The tree then holds only the shim and its logs.
ProcessExit run_in_place(const BuildRequest& request, const Strings& argv);

}  // namespace pgoloop::buildsys
