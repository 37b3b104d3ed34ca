// A build system that calls the compiler by name or through $CC, so that the shim can stand in for it.
// Such a system only has to say which commands configure, build and install.
#pragma once

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

struct StepInput {
  const BuildSettings& settings;
  const HostSettings& host;
  shim::TreeLayout tree;
  fs::path source;  // the folder with the top build file, in the project or its copy
  std::string jobs;
  fs::path destination;  // only when installing
};

struct BuildSteps {
  std::vector<BuildStep> configure;
  BuildStep build;
  std::optional<BuildStep> install;
};

class ShimmedSystem : public BuildSystem {
 public:
  using BuildSystem::BuildSystem;

  virtual BuildSteps steps(const StepInput& input) const = 0;

  BuildResult build(const BuildRequest& request, const source::SourceTree& sources) override;
  std::optional<BuildStep> install_step(const BuildSite& site, const fs::path& destination) const override;

 private:
  StepInput input_for(const BuildSite& site) const;
  BuildResult run_steps(const BuildRequest& request) const;
};

}  // namespace pgoloop::buildsys
