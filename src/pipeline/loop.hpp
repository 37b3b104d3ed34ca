#pragma once

#include "pgoloop/pipeline/run.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::pipeline {

// What a run works with. None of it carries a stage's output to the next stage: those are return values.
struct Run {
  engine::Job& job;
  const RunSpec& spec;
  const stages::Setup& setup;
  buildsys::BuildSystem& system;
  const std::optional<collect::Sampler>& sampler;

  const Plan& plan() const { return setup.plan; }
  // The options that every build starts from.
  OptionSet options_with(const std::optional<StoredProfile>& profile) const;
  Build build(StageKind purpose, const OptionSet& options) const;
};

// Only writes to `products`, which is what the store shows of the generation.
void run_loop(const Run& run, store::GenerationProducts& products);

}  // namespace pgoloop::pipeline
