#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/workflows/comparison.hpp"
#include "pgoloop/workflows/planning.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {
namespace {

// Without a benchmark, a change in code size of this much counts as a difference.
constexpr double growth_that_matters = 0.01;

Blame blame(bool source, bool profile) {
  if (source && profile) return Blame::Both;
  if (source) return Blame::Source;
  return profile ? Blame::Profile : Blame::Neither;
}

bool matters(const CrossedBuild& build) {
  if (build.speed) return build.speed->verdict != compare::Verdict::Unclear;
  return std::abs(build.growth) >= growth_that_matters;
}

}  // namespace

// One generation's plan and source, which is in `tree`, with the other's profile.
Subject Comparer::crossed(const Subject& source, const fs::path& tree, const Subject& profile) {
  pipeline::RunSpec spec = plan_from_generation(workspace_, overrides_, *source.generation);
  spec.workspace.project = tree;
  spec.profile = profile.profile;
  // The profile is meant to be stale.
  spec.config.check.max_stale.reset();
  spec.job.standing = store::Standing::Aside;
  const RunResult result = pipeline::run(spec, observer_);
  if (result.error) throw Error(*result.error);
  return generation(result.generation->id);
}

Isolation Comparer::isolate(const Subject& a, const Subject& b, bool with_speed) {
  for (const Subject* subject : {&a, &b}) {
    if (!subject->is_built() || !subject->profile) {
      throw bad_input(fmt::format("--isolate needs a build and a profile, but {} lacks one", subject->name),
                      "drop --isolate");
    }
  }
  const SourceHashes sources_a = sources_of(store(), *a.generation);
  const SourceHashes sources_b = sources_of(store(), *b.generation);
  const bool source_changed = !changed_sources(sources_a, sources_b).empty();
  const bool profile_changed = a.profile->file != b.profile->file;
  if (!source_changed || !profile_changed)
    return {.blame = blame(source_changed, profile_changed), .by = "inputs"};

  const fs::path tree_a = source_of(*a.generation, sources_a, workspace_.project, scratch_.path());
  const fs::path tree_b = source_of(*b.generation, sources_b, workspace_.project, scratch_.path());
  // Both are built before either is timed.
  const Subject new_source = crossed(b, tree_b, a);
  const Subject new_profile = crossed(a, tree_a, b);
  const auto against_a = [&](const Subject& changed) {
    CrossedBuild build{.generation = changed.generation->id,
                       .growth = code_growth(a.report(), changed.report())};
    if (with_speed) build.speed = speed(a, changed);
    return build;
  };
  Isolation isolation{.by = with_speed ? "speed" : "size",
                      .source = against_a(new_source),
                      .profile = against_a(new_profile)};
  isolation.blame = blame(matters(*isolation.source), matters(*isolation.profile));
  return isolation;
}

}  // namespace pgoloop::workflows
