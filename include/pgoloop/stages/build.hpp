#pragma once

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// What all builds of a job have in common. Each runs in its stage's own directory.
struct Builder {
  const Setup& setup;
  buildsys::BuildSystem& system;

  // All but pgoloop's flags.
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Build& build) const;

  // Builds once, in a tree that must be empty.
  buildsys::BuildResult build(Workplace& place, const OptionSet& options, const buildsys::Guide& guide) const;
  // Makes the stage depend on what that build read.
  Build conclude(Workplace& place, const buildsys::BuildResult& built, fs::file_time_type started) const;
  // Gives a build that ran in a copy the present training data and scripts.
  void refresh(const engine::Job& job, const Build& build) const;
};

// The build with the project's own flags and linker.
struct Reference {
  std::optional<Build> build;  // none if it failed, or was not asked for
  bool failed = false;

  void fields(auto& field) {
    field("build", build);
    field("failed", failed);
  }
};

// One build of the project with one set of options. With a reference, only what feeds the outputs gets them,
// and a file that they break is built without them.
struct BuildProject {
  static constexpr const char* kind = "build";
  using Output = Build;

  Builder builder;
  StageKind purpose;
  const OptionSet& options;
  Reference reference;

  std::string name() const { return name_of(purpose); }
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Build& build) const {
    return builder.what_changed(earlier, build);
  }
  Build run(Workplace& place) const;
};

// Runs or reuses the stage, and refreshes its build.
Build build_project(engine::Job& job, const BuildProject& stage);

// Nothing if its binaries are still as they were made.
Change damage_to(const Build& build, engine::ProjectFiles& files);

// The shim's logs and the remarks of a build that a Builder made.
inline shim::TreeLayout tree_of(const store::Store& store, const Build& build) {
  return {store.stage_directory(build.stage)};
}

}  // namespace pgoloop::stages
