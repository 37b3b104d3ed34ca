// The whole loop, which starts once the reference is built:
//
//   instrument -> train -> merge ----------------------+
//   probe -> sample -> profgen -> merge -> preinline --+-> optimize -> inlines -> audit -> verify
//   a given profile, or uploaded samples -> preinline -+     -> post-link -> test
#include "loop.hpp"

#include "first_look.hpp"
#include "optimize.hpp"
#include "pgoloop/profile/samples.hpp"
#include "pgoloop/stages/audit.hpp"
#include "pgoloop/stages/bundle.hpp"
#include "pgoloop/stages/levels.hpp"
#include "pgoloop/stages/merge.hpp"
#include "pgoloop/stages/options.hpp"
#include "pgoloop/stages/patch.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/preinline.hpp"
#include "pgoloop/stages/profgen.hpp"
#include "pgoloop/stages/reshape.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/stages/staleness.hpp"
#include "pgoloop/stages/tests.hpp"
#include "pgoloop/stages/train.hpp"
#include "pgoloop/stages/uploads.hpp"
#include "pgoloop/stages/verify.hpp"

namespace pgoloop::pipeline {
namespace {

using namespace stages;
using store::GenerationProducts;

// No build for training is shipped, so none needs fat objects, and a change to `lto` trains nothing again.
// Without the reference, nothing shows whether a step of the build needs their machine code.
Build training_build(const Run& run, StageKind purpose, const OptionSet& options) {
  if (options.lto != Lto::Fat || !run.reference.build || run.spec.remote.is_used())
    return run.build(purpose, options);
  OptionSet thin = options;
  thin.lto = Lto::Thin;
  try {
    return run.build(purpose, thin);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::Failed) throw;
    return run.build(purpose, options);
  }
}

Strings named_programs(const Plan& plan) {
  Strings patterns;
  for (const collect::Workload& workload : plan.workloads) append(patterns, workload.programs);
  return patterns;
}

void record_training(const Run& run, const Build& build, const PartialProfiles& parts, const Merged& merged,
                     Report& report) {
  report.reach = merged.reach;
  report.program_profiles = parts.parts;
  std::set<fs::path> wanted;
  for (const collect::Workload& workload : run.plan().workloads) {
    for (const Binary& output : Programs(workload.programs, build).counted_part_of(build).binaries)
      wanted.insert(output.path);
  }
  Strings left_out;
  for (const Binary& output : build.binaries) {
    if (!wanted.contains(output.path)) left_out.push_back(output.path);
  }
  if (!left_out.empty()) report.left_out_of_training = left_out;
}

// A later round counts again after the inlining that the first one's profile leads to.
Build instrumented_build(const Run& run, const std::optional<StoredProfile>& so_far,
                         const std::vector<TrainingResult>& results) {
  OptionSet options = run.options_with(so_far);
  options.instrumentation = so_far ? Instrumentation::ContextSensitive : Instrumentation::Ir;
  options.counters = run.plan().counters;
  const StageKind purpose = so_far ? StageKind::CsInstrument : StageKind::Instrument;
  // The first round's counters are placed before the link, so it gives the same counts with much less work.
  OptionSet quick = options;
  if (!so_far && options.lto != Lto::None) quick.linker_options.emplace_back("--lto-O1");
  Build build = training_build(run, purpose, quick);
  if (results.empty() || results.front().bundle_id == bundle_id(run.plan(), build)) return build;
  // The results may be from a bundle of the first release, whose programs had no guard and a full link.
  options.guards_counts = false;
  return run.build(purpose, options);
}

// A later round samples a build that is optimized with the profile so far, as the final one will be.
Build probed_build(const Run& run, const std::optional<StoredProfile>& so_far,
                   const std::vector<TrainingResult>& results = {}) {
  OptionSet options = run.options_with(so_far);
  if (!so_far) options.anchors = run.plan().sampling.probes ? SampleAnchors::Probes : SampleAnchors::Lines;
  if (options.anchors == SampleAnchors::Probes) options.frame_pointers = true;
  if (!run.plan().sampling.keep_branches) return training_build(run, StageKind::Probe, options);
  OptionSet branching = options;
  keep_branches(branching);
  Build build = training_build(run, StageKind::Probe, branching);
  if (results.empty() || results.front().bundle_id == bundle_id(run.plan(), build)) return build;
  // The results may be from a bundle of the first release, which did not keep branches.
  return run.build(StageKind::Probe, options);
}

// Without a probed build, one is made, since the preinliner takes the sizes of functions from a binary.
StoredProfile preinlined(const Run& run, const StoredProfile& flat, std::optional<Build> probed,
                         Report& report) {
  if (!run.plan().recipe.has(StageKind::Preinline)) return flat;
  if (!can_be_preinlined(file_of(run.job.store(), flat))) return flat;
  if (!probed) probed = probed_build(run, std::nullopt);
  StoredProfile profile = run.job.run(Preinline{run.setup, *probed, flat});
  report.flat_profile = flat.hash;
  return profile;
}

Merged counting_round(const Run& run, const Build& build, const std::vector<TrainingResult>& results,
                      const std::optional<StoredProfile>& so_far, Report& report) {
  const PartialProfiles counts = results.empty() ? train_workloads(run.job, run.setup, build)
                                                 : counts_in_results(run.job, run.setup, build, results);
  Merged merged =
      run.job.run(MergeCounts{run.setup.toolchain, build, counts, so_far, named_programs(run.plan())});
  if (!so_far) record_training(run, build, counts, merged, report);
  return merged;
}

// Only a second round's counters are placed after coroutines are split.
int rounds_for_coroutines(const Run& run) {
  if (run.plan().training_rounds() > 1) return run.plan().training_rounds();
  if (run.spec.remote.is_used()) {
    run.job.note("the hot coroutines will be taken for cold code; the recipe cs-instr counts them");
    return 1;
  }
  run.job.note(
      "the hot code is partly in coroutines, which only a second round can count, as in the recipe cs-instr");
  return 2;
}

StoredProfile sampling_round(const Run& run, const Build& build, const std::vector<TrainingResult>& results,
                             GenerationProducts& products) {
  const Recordings recordings = results.empty() ? sample_workloads(run.job, run.setup, build, *run.sampler)
                                                : recordings_in_results(run.job, run.setup, build, results);
  if (results.empty()) products.report.sampling = recordings.reports;
  const profile::ParseOnce parse_once;
  const PartialProfiles samples = generate_profiles(run.job, run.setup, build, recordings);
  const Merged merged = run.job.run(MergeSamples{run.setup.toolchain, build, samples, recordings.started});
  products.profile = merged.profile;
  record_training(run, build, samples, merged, products.report);
  return preinlined(run, merged.profile, build, products.report);
}

// Nothing if the recipe does not train. If the run is to stop before a round, the profile until then.
std::optional<StoredProfile> trained_profile(const Run& run, GenerationProducts& products) {
  const RemoteTraining& remote = run.spec.remote;
  const bool counts = run.plan().recipe.training() == Training::Counts;
  std::optional<StoredProfile> profile;
  int rounds = run.plan().training_rounds();
  for (int round = 1; round <= rounds; ++round) {
    const std::vector<TrainingResult> results = remote.results_of(round);
    const Build build =
        counts ? instrumented_build(run, profile, results) : probed_build(run, profile, results);
    if (remote.stop_before_training && results.empty()) {
      const bool in_copy = run.builder.system.builds_in_copy(run.plan().build);
      products.report.bundle = run.job.run(PackBundle{run.setup, build, round, remote.bundle, in_copy});
      break;
    }
    if (counts) {
      const Merged merged = counting_round(run, build, results, profile, products.report);
      if (merged.has_hot_coroutines) rounds = rounds_for_coroutines(run);
      profile = merged.profile;
    } else {
      profile = sampling_round(run, build, results, products);
    }
    products.profile = profile;
    if (round == 1)
      require_optimization(run.builder, tree_of(run.job.store(), build), build, products.report.reach);
  }
  return profile;
}

void inherit_training(const Report& source, Report& report) {
  report.sampling = source.sampling;
  report.reach = source.reach;
  report.left_out_of_training = source.left_out_of_training;
  report.program_profiles = source.program_profiles;
}

StoredProfile given_profile(const Run& run, GenerationProducts& products) {
  StoredProfile profile;
  if (run.spec.profile) {
    const std::optional<Report>& source = run.spec.profile_source;
    if (source) products.report.flat_profile = source->flat_profile;
    if (source && run.spec.inherits_training) inherit_training(*source, products.report);
    profile = run.job.run(ImportProfile{*run.spec.profile, products.report.flat_profile});
  } else {
    const UploadedProfile uploaded =
        merge_uploads(run.job, run.setup, run.spec.config.upload_half_life_seconds);
    profile = uploaded.profile;
    products.report.uploads = uploaded.uploads;
  }
  products.profile = profile;
  return preinlined(run, profile, std::nullopt, products.report);
}

// A profile that this run trained fits its code by construction, but a given one may not.
void check_staleness(const Run& run, const Optimized& optimized, const StoredProfile& profile,
                     Report& report) {
  report.staleness = run.job.run(MeasureStaleness{optimized.build, profile, optimized.inlines});
  if (const auto note = judge_staleness(*report.staleness, run.spec.config.check.max_stale))
    run.job.note(*note);
}

void check_against_reference(const Run& run, const Build& build, Report& report) {
  const std::optional<Build>& reference = run.reference.build;
  if (!reference) {
    report.verify = {.status = reference::VerifyStatus::Skipped};
    return;
  }
  report.reference = {reference->stage, reference->directory.lexically_relative(run.job.store().root()),
                      reference->binaries};
  report.verify = verify_build(run.job, run.builder, build, *reference);
  if (const auto refused = report.verify->refusal()) throw Error(*refused);
}

void check_tests(const Run& run, const Build& build, reference::Verification& verification) {
  const TestVerdict verdict = run_tests(run.job, {run.builder, build}, run.reference.build);
  verification.tests = verdict.result;
  if (!verdict.error) return;
  verification.status = reference::VerifyStatus::Failed;
  throw Error(*verdict.error);
}

// Nothing if the recipe has none.
std::optional<StoredProfile> profile_to_build_with(const Run& run, GenerationProducts& products) {
  if (run.spec.aim != Aim::Generation && run.spec.profile)
    return run.job.run(ImportProfile{*run.spec.profile});
  std::optional<StoredProfile> profile =
      run.spec.has_profile() ? given_profile(run, products) : trained_profile(run, products);
  if (!profile || run.spec.remote.stop_before_training) return profile;
  const Hash unshaped = profile->hash;
  if (is_sampled(profile->kind) && !run.plan().inlining.loader)
    profile = run.job.run(Flatten{run.setup.toolchain, *profile});
  if (!is_sampled(profile->kind) && run.plan().untrained == Untrained::Speed)
    profile = run.job.run(Trim{run.setup.toolchain, *profile});
  if (profile->hash != unshaped) products.report.unshaped_profile = unshaped;
  if (run.spec.patch_profile)
    profile = run.job.run(PatchProfile{run.setup, *profile, *run.spec.patch_profile});
  return profile;
}

void check_build(const Run& run, const Optimized& optimized, const std::optional<StoredProfile>& profile,
                 Report& report) {
  report.audit = run.job.run(AuditBuild{run.setup, optimized.build, optimized.options});
  if (const auto refused = report.audit->refusal()) throw Error(*refused);
  check_against_reference(run, optimized.build, report);
  if (profile && run.spec.patch_profile && !run.spec.has_profile())
    check_staleness(run, optimized, *profile, report);
  if (!run.spec.has_profile()) return;
  require_optimization(run.builder, tree_of(run.job.store(), optimized.build), optimized.build, std::nullopt);
  check_staleness(run, optimized, *profile, report);
}

}  // namespace

void run_loop(const Run& run, GenerationProducts& products) {
  Report& report = products.report;
  if (run.reference.build) take_first_look(run, *run.reference.build);
  const std::optional<StoredProfile> profile = profile_to_build_with(run, products);
  if (run.spec.remote.stop_before_training) return;
  products.profile = profile;

  const Optimized optimized = optimize(run, profile, products);
  require_sound_runtime(run.plan().runtime, optimized.build);
  if (run.spec.aim == Aim::Generation) check_build(run, optimized, profile, report);
  if (run.spec.aim == Aim::TrialWithStaleness && profile)
    report.staleness = run.job.run(MeasureStaleness{optimized.build, *profile, optimized.inlines});

  Build build = optimized.build;
  for (const PostLinkStep* step : post_link_steps(run.plan())) {
    build = step->run(run.job, run.setup, build, report);
    products.build_directory = build.directory;
    report.outputs = build.binaries;
  }
  if (run.spec.aim == Aim::Generation && !run.plan().verify.command.empty())
    check_tests(run, build, *report.verify);
}

OptionSet Run::options_with(const std::optional<StoredProfile>& profile) const {
  std::optional<ProfileUse> use;
  if (profile) use = {job.store().checked_object(profile->hash), profile->kind};
  OptionSet options = base_options(plan(), use, setup.toolchain);
  store_named_files(options, job.store(), setup.project());
  return options;
}

Build Run::build(StageKind purpose, const OptionSet& options) const {
  Build built = build_project(
      job, {.builder = builder, .purpose = purpose, .options = options, .reference = reference});
  if (!reference.build) take_first_look(*this, built);
  return built;
}

}  // namespace pgoloop::pipeline
