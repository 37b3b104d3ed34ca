#pragma once

#include "pgoloop/pipeline/run.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::pipeline {

// What a run works with. Apart from the reference, a stage's output reaches the next one as a return value.
struct Run {
  engine::Job& job;
  const RunSpec& spec;
  const stages::Setup& setup;
  const stages::Builder& builder;
  const std::optional<collect::Sampler>& sampler;
  const stages::Reference& reference;  // which guides every build

  const Plan& plan() const { return setup.plan; }
  // The options that every build starts from.
  OptionSet options_with(const std::optional<StoredProfile>& profile) const;
  Build build(StageKind purpose, const OptionSet& options) const;
};

// Only writes to `products`, which is what the store shows of the generation.
void run_loop(const Run& run, store::GenerationProducts& products);

}  // namespace pgoloop::pipeline
