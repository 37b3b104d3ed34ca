// All that pgoloop knows of one build system. No code outside its own file asks which one it has.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "pgoloop/buildsys/fragment.hpp"
#include "pgoloop/buildsys/settings.hpp"
#include "pgoloop/shim/guide.hpp"
#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/support/access_watch.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::buildsys {

// Where a project is built or installed.
struct BuildSite {
  const BuildSettings& settings;  // as resolve() gives them
  const HostSettings& host;
  fs::path project;
  shim::TreeLayout tree;
  fs::path log;
  Tick tick;
};

// Which commands of a build get pgoloop's flags.
struct Guide {
  shim::Reach reach = shim::Reach::AllButChecks;
  std::vector<shim::Advice> advice;
  bool honours_no_lto = true;
};

struct BuildRequest : BuildSite {
  const Toolchain& toolchain;
  const OptionSet& options;
  fs::path cache;  // a folder that outlives the build
  Guide guide;
  actions::Helpers helpers;
};

struct BuildResult {
  std::vector<shim::CommandRecord> commands;  // without checks
  std::vector<fs::path> outputs;              // executables and shared libraries, from the build directory
  std::set<fs::path> reads;  // what the compiler and the linker read, or missed outside the project
  FileAccesses accesses;     // of any process, to the project and its copy
  Strings notes;
  Strings traffic;  // with a cache server, in words
};

struct BuildStep {
  Strings argv;
  fs::path directory;
};

// An object lives for one job, so it may keep a server running between that job's builds.
class BuildSystem {
 public:
  struct Traits {
    std::string name;
    Strings marker_files;  // a project that has one of these uses this system
    Strings programs;      // one of these must be on PATH
    // It writes beside its sources, and has no notion of a release build.
    bool in_tree = false;
    // It can take a path with spaces in $CC, which Make cannot.
    bool takes_compiler_path = false;
    // Which of these keys of [build] mean something to it.
    bool takes_command = false;
    bool takes_preset = false;
    bool takes_prepare = true;
    bool takes_startup_args = false;
    // Each compile and link can have flags of its own, by a guide or by the patterns of [build].
    bool takes_guide = true;
    Fragment (*fragment)(const FragmentRequest&) = nullptr;
  };

  explicit BuildSystem(Traits traits) : traits_(std::move(traits)) {}
  virtual ~BuildSystem() = default;

  // Refuses settings that cannot work. By default, `source` must have one of the marker files.
  virtual void validate(const BuildSettings& settings, const fs::path& source) const;
  // Builds from nothing, in the request's tree, which starts empty.
  virtual BuildResult build(const BuildRequest& request, const source::SourceTree& sources) = 0;
  // What installs a finished tree under `destination`, which is also in $DESTDIR.
  virtual std::optional<BuildStep> install_step(const BuildSite&, const fs::path& /*destination*/) const {
    return std::nullopt;
  }
  // For `pgoloop audit -- ARGV`, where tracing the processes would not show the compiles: runs the
  // build as it is, and gives its commands. Nothing if ARGV is not such a build of this system.
  virtual std::optional<std::vector<shim::CommandRecord>> observe(const Strings& /*argv*/) const {
    return std::nullopt;
  }

  const Traits& traits() const { return traits_; }
  bool is_used_in(const fs::path& directory) const;
  // A build that writes among its sources runs in a copy of the project.
  bool builds_in_copy(const BuildSettings& settings) const;
  // The folder with the top build file, in the project or its copy.
  fs::path source_directory(const BuildSite& site) const;
  // What $PGOLOOP_BUILD names.
  fs::path build_directory(const shim::TreeLayout& tree) const;

 private:
  Traits traits_;
};

// In the order of detection.
std::vector<std::unique_ptr<BuildSystem>> all_systems();
Strings system_names();
std::unique_ptr<BuildSystem> system_named(const std::string& name);
// Nothing if no build file is recognized.
std::optional<std::string> detect_system(const fs::path& directory);
// `settings` with the system filled in, checked against the project and the programs on PATH.
BuildSettings resolve(BuildSettings settings, const fs::path& project);

}  // namespace pgoloop::buildsys
