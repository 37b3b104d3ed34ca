#pragma once

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// One build of the project with one set of options, in the stage's own directory.
struct BuildProject {
  static constexpr const char* kind = "build";
  using Output = Build;

  const Setup& setup;
  buildsys::BuildSystem& system;
  const buildsys::HostSettings& host;
  StageKind purpose;
  const OptionSet& options;

  std::string name() const { return name_of(purpose); }
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Build& build) const;
  Build run(Workplace& place) const;
};

// Runs or reuses the stage. A build that ran in a copy then gets the present training data and scripts.
Build build_project(engine::Job& job, const BuildProject& stage);

// Nothing if its binaries are still as they were made.
Change damage_to(const Build& build, engine::ProjectFiles& files);

// The shim's logs and the remarks of a build that BuildProject made.
inline shim::TreeLayout tree_of(const store::Store& store, const Build& build) {
  return {store.stage_directory(build.stage)};
}

}  // namespace pgoloop::stages
