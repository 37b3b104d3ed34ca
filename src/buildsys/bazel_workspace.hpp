// What pgoloop adds to a Bazel workspace, and what it must find out about one.
#pragma once

#include "bazel_server.hpp"
#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/toolchain/bazel_flags.hpp"

namespace pgoloop::buildsys {

// A package that Bazel finds on a second package path, so that the workspace stays as it is.
// Files are named by their content, so a new one is a new command line for every action.
class OwnPackage {
 public:
  explicit OwnPackage(const fs::path& root);

  void add_profile(const OptionSet& options, const fs::path& workspace, BazelPlaces& places) const;
  // Gives their labels.
  Strings add_replay_files(ReplayFiles& replay) const;

 private:
  fs::path directory_;
};

std::string module_text(const fs::path& workspace);

// With pgoloop's clang for the toolchain that Bazel detects. One that the workspace chooses is not affected.
BazelCall call_for(const BuildSettings& settings, const HostSettings& host, const fs::path& project,
                   const Toolchain& toolchain);
// `packages` is the root of an OwnPackage.
Strings workspace_flags(const BuildSettings& settings, const fs::path& project, const fs::path& packages,
                        const Toolchain& toolchain);

// The folder in which actions see a sample profile. Nothing if neither a build nor Bazel can tell.
std::optional<std::string> place_of_bazel_s_samples(const FragmentRequest& request);

// What Bazel may have read outside the project: its own program, rc files, and local modules and
// repositories.
std::set<fs::path> outside_inputs(const BazelCall& call, const fs::path& output_base);

}  // namespace pgoloop::buildsys
