#include "pgoloop/stages/verify.hpp"

#include <algorithm>

#include "pgoloop/reference/differences.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/reference.hpp"
#include "pgoloop/stages/runtime.hpp"

namespace pgoloop::stages {

namespace {

using reference::Difference;
using reference::Verification;

bool may_vary_anyway(const Difference& difference) {
  return !difference.allowed && is_about_files(difference.kind);
}

// Whether the reference is from an earlier job than the optimized build.
bool is_older(const engine::Job& job, const Build& reference, const Build& build) {
  const auto was_reused = [&](const Build& one) {
    return std::ranges::find(job.stages(), one.stage, &store::StageUse::stage)->reused;
  };
  return was_reused(reference) && !was_reused(build);
}

}  // namespace

std::string verify_stage_name(const Plan& plan) {
  for (const PostLinkStep* step : post_link_steps(plan)) {
    if (std::ranges::count(step->stage_names(plan), "verify") > 0) return "verify-linked";
  }
  return "verify";
}

void VerifyBuild::key(Key& key) const {
  key("the build", build.stage);
  key("the reference", reference.stage);
  key("the second reference", second_reference.value_or(Build()).stage);
}

Verification VerifyBuild::run(Workplace& place) const {
  const auto built = [&](const Build& one) {
    return reference::BuiltTree{tree_of(place.store, one), one.directory};
  };
  reference::Sides sides{
      .reference = built(reference), .optimized = built(build), .reference_is_old = reference_is_old};
  for (const Binary& binary : reference.binaries) sides.outputs.push_back(binary.path);
  if (second_reference) sides.again = built(*second_reference);
  Verification verification = compare_builds(sides);
  place.summarize(verification.summary());
  return verification;
}

Verification verify_build(engine::Job& job, const Builder& builder, const Build& build,
                          const Build& reference) {
  const auto allow = [&](Verification& found) {
    explain_by_runtime(builder.setup.plan.runtime, build, found.differences);
    found.allow(builder.setup.plan.verify.allow);
  };
  Verification verification = job.run(VerifyBuild{builder.setup, build, reference});
  allow(verification);
  if (std::ranges::any_of(verification.differences, may_vary_anyway)) {
    const bool is_old = is_older(job, reference, build);
    const Reference second = build_reference(job, {builder, build.stage});
    if (second.build)
      verification = job.run(VerifyBuild{builder.setup, build, reference, second.build, is_old});
    allow(verification);
  }
  for (const std::string& note : verification.notes()) job.note(note);
  return verification;
}

}  // namespace pgoloop::stages
