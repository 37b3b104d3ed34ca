// What comes before the loop: everything that can be checked is checked before the first long build.
#include "pgoloop/pipeline/run.hpp"

#include <algorithm>

#include "forecast.hpp"
#include "loop.hpp"
#include "pgoloop/collect/account.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/reasons.hpp"
#include "pgoloop/profile/profgen.hpp"
#include "pgoloop/stages/machines.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/reference.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/toolchain/option_check.hpp"

namespace pgoloop::pipeline {
namespace {

// The workloads' inputs and the files that the command line names, from the top of the project.
std::set<fs::path> data_files(const RunSpec& spec) {
  const fs::path& project = spec.workspace.project;
  std::set<fs::path> files;
  for (const collect::Workload& workload : spec.config.plan.workloads) {
    for (const fs::path& input : declared_inputs(workload, project)) files.insert(input);
  }
  for (const std::string& name : spec.named_files)
    files.insert((project / name).lexically_normal().lexically_relative(project));
  return files;
}

Training training_of(const RunSpec& spec) {
  return spec.has_profile() ? Training::None : spec.config.plan.recipe.training();
}

void check_tools(const RunSpec& spec) {
  const Plan& plan = spec.config.plan;
  for (const char* tool : {"ld.lld", "llvm-ar", "llvm-profdata"}) spec.toolchain.tool(tool);
  if (training_of(spec) == Training::Counts) spec.toolchain.require_profile_runtime();
  for (const stages::PostLinkStep* step : stages::post_link_steps(plan))
    step->check_tools(plan, spec.toolchain);
  for (const collect::Workload& workload : plan.workloads) {
    if (!spec.remote.is_used()) collect::account_for(workload.user);
  }
  for (const std::string& pattern : plan.build.fat_libraries) {
    if (contains(pattern, "/"))
      throw bad_input("[build] fat_libraries has a folder in " + printable(pattern),
                      "give the file's name alone");
  }
  stages::check_machines(spec.config.host);
  stages::check_runtime(plan, spec.toolchain);
  check_options(spec.toolchain, plan.llvm_options());
}

// Nothing unless the run takes samples on this machine.
std::optional<collect::Sampler> prepare_sampler(const RunSpec& spec) {
  if (training_of(spec) != Training::Samples || spec.remote.is_used()) return std::nullopt;
  const collect::SamplingSettings& settings = spec.config.plan.sampling;
  spec.toolchain.tool("llvm-profgen");
  profile::check_profgen_options(spec.toolchain, settings.profgen_options);
  return choose_sampler(settings, own_program());
}

GenerationJob job_for(const RunSpec& spec, const std::optional<source::Revision>& revision) {
  GenerationJob job{.kind = spec.from_uploads ? "refresh" : "run",
                    .origin = {.toolchain = record_of(spec.toolchain)},
                    .options = spec.job};
  config::record_plan(spec.config, job.origin);
  if (revision) {
    job.origin.source_revision = revision->commit;
    job.origin.source_dirty = revision->dirty;
  }
  if (spec.remote.stop_before_training) job.options.standing = store::Standing::Aside;

  engine::Key request;
  request("kind", job.kind);
  request("plan", job.origin.plan);
  request("files", spec.named_files);
  request("label", spec.job.label);
  request("retrain", spec.retrain);
  job.request = request.hash();
  return job;
}

void read_patch(RunSpec& spec, const fs::path& scratch) {
  const PatchSettings& patch = spec.config.plan.patch;
  const fs::path& project = spec.workspace.project;
  if (patch.profile.empty() != patch.functions.empty())
    throw bad_input("profile and functions under [patch] go together", "set both, or neither");
  if (!patch.profile.empty()) {
    spec.patch_profile = profile::admit(spec.toolchain, project / patch.profile, scratch);
    spec.named_files.push_back(patch.profile);
  }
  if (patch.replay.empty()) return;
  spec.named_files.push_back(patch.replay);
  if (spec.replay) return spec.notes.push_back("--replay takes the place of replay under [patch]");
  spec.replay = steering(patch.replay, inlining::read_replay_file(project / patch.replay));
  // A replay is checked against the record.
  spec.config.plan.record_inlines = true;
}

// A spec that has passed its checks.
class CheckedRun {
 public:
  explicit CheckedRun(RunSpec spec) : spec_(std::move(spec)) {
    Plan& plan = spec_.config.plan;
    plan.clang = spec_.toolchain.clang;
    plan.build = buildsys::resolve(plan.build, spec_.workspace.project);
    read_patch(spec_, scratch_.path());
    fit_plan(spec_);
    data_ = data_files(spec_);
    check_tools(spec_);
    sampler_ = prepare_sampler(spec_);
    // Checked even if it comes from the store, since another version of LLVM may have written it.
    if (spec_.profile) spec_.profile = profile::admit(spec_.toolchain, spec_.profile->file, scratch_.path());
  }

  const RunSpec& spec() const { return spec_; }

  void go(engine::Job& job, store::GenerationProducts& products) const {
    const fs::path& project = spec_.workspace.project;
    const Plan& plan = spec_.config.plan;
    for (const std::string& note : spec_.notes) job.note(note);
    engine::ProjectFiles files(job.store(), project, buildsys::ignored_files(plan.build, project), data_);
    const std::unique_ptr<buildsys::BuildSystem> system = buildsys::system_named(plan.build.system);
    const stages::Setup setup{.plan = plan,
                              .host = spec_.config.host,
                              .toolchain = spec_.toolchain,
                              .files = files,
                              .retrain = spec_.retrain};
    const stages::Builder builder{setup, *system};
    const stages::Reference reference =
        plan.verify.enabled ? stages::build_reference(job, {builder}) : stages::Reference();
    run_loop({.job = job,
              .spec = spec_,
              .setup = setup,
              .builder = builder,
              .sampler = sampler_,
              .reference = reference},
             products);
  }

 private:
  RunSpec spec_;
  std::set<fs::path> data_;
  std::optional<collect::Sampler> sampler_;
  TemporaryDirectory scratch_;
};

// Adds the stages that follow the last of `known`.
std::vector<store::StageUse> with_later_stages(std::vector<store::StageUse> known, const RunSpec& spec) {
  std::vector<store::StageUse> all;
  for (const std::string& name : stage_names(spec)) all.push_back({.name = engine::unused_name(name, all)});
  const store::StageUse last = known.back();
  for (store::StageUse& later : all) {
    if (std::ranges::count(known, later.name, &store::StageUse::name) > 0) continue;
    later.why = "it comes after " + last.name + ", and is reused only if that gives what it gave before";
    if (last.why == engine::first_run) later.why = "it comes after " + last.name;
    known.push_back(later);
  }
  return known;
}

}  // namespace

RunResult run(RunSpec spec, const Observer& observer) {
  const source::GitAnswer git = source::ask_git(spec.workspace.project);
  if (git.obstacle) spec.notes.push_back("no revision is recorded, since " + *git.obstacle);
  const CheckedRun checked(std::move(spec));
  return make_generation(checked.spec().workspace, job_for(checked.spec(), git.revision), observer,
                         std::bind_front(&CheckedRun::go, &checked));
}

store::Generation build_trial(RunSpec spec, store::Store& store, JobId id, const Observer& observer) {
  const CheckedRun checked(std::move(spec));
  store::Generation trial{.origin = job_for(checked.spec(), std::nullopt).origin};
  engine::Job job(store, id, observer, [] {});
  if (const auto error = job.attempt([&] { checked.go(job, trial.products); })) throw Error(*error);
  trial.stages = job.stages();
  return trial;
}

ReplayInput steering(const std::string& source, std::vector<inlining::ReplayLine> lines) {
  const inlining::InlinerReplay positive{inlining::ReplayMode::Positive};
  return {.source = source, .lines = std::move(lines), .settings = {positive, positive}};
}

std::vector<store::StageUse> dry_run(RunSpec spec) {
  const CheckedRun checked(std::move(spec));
  const fs::path& root = checked.spec().workspace.store;
  const TemporaryDirectory empty;
  const bool exists = store::Store::exists(root);
  store::Store store(exists ? root : empty.path(), exists ? store::Purpose::Read : store::Purpose::Create);
  const FileLock in_use = store.lock(LockMode::Shared);
  engine::Job job(store);
  try {
    store::GenerationProducts products;
    checked.go(job, products);
  } catch (const engine::WouldRun&) {
    return with_later_stages(job.stages(), checked.spec());
  }
  return job.stages();
}

}  // namespace pgoloop::pipeline
