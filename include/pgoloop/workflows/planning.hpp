// Where a workflow's plan comes from: the project's configuration, or an earlier generation.
#pragma once

#include "pgoloop/pipeline/run.hpp"

namespace pgoloop::workflows {

// A run of the project as it is configured now.
pipeline::RunSpec plan_from_project(const Workspace& workspace, const config::Overrides& overrides);

// A run that builds as `generation` did, with its compiler, unless `overrides` say otherwise. An imported
// profile was never built, so it gives the project's plan.
pipeline::RunSpec plan_from_generation(const Workspace& workspace, const config::Overrides& overrides,
                                       const store::Generation& generation);

// Has the run build with the generation's profile, and brings along what is known about that.
void take_profile_of(const store::Generation& generation, pipeline::RunSpec& spec);

// The settings that plan_from_generation() gives a run. The generation's plan takes the place of the recipe
// and of pgoloop.toml. If the overrides choose a recipe, only its [build] does. `clang` is set only if the
// overrides name one.
config::Config inherited_config(const fs::path& project, const config::Overrides& overrides,
                                const store::Generation& generation,
                                const fs::path& shipped_recipes = recipe_directory());

}  // namespace pgoloop::workflows
