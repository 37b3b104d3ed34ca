// What comes before the loop: everything that can be checked is checked before the first long build.
#include "pgoloop/pipeline/run.hpp"

#include "loop.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/stages/post_link.hpp"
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

GenerationJob job_for(const RunSpec& spec) {
  GenerationJob job{.kind = spec.from_uploads ? "refresh" : "run",
                    .origin = {.toolchain = record_of(spec.toolchain)},
                    .options = spec.job};
  config::record_plan(spec.config, job.origin);
  if (const auto revision = source::git_revision(spec.workspace.project)) {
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

}  // namespace

RunResult run(RunSpec spec, const Observer& observer) {
  const fs::path& project = spec.workspace.project;
  Plan& plan = spec.config.plan;
  plan.clang = spec.toolchain.clang;
  plan.build = buildsys::resolve(plan.build, project);
  fit_plan(spec);
  const std::set<fs::path> data = data_files(spec);
  check_tools(spec);
  const std::optional<collect::Sampler> sampler = prepare_sampler(spec);
  const TemporaryDirectory scratch;
  // Checked even if it comes from the store, since another version of LLVM may have written it.
  if (spec.profile) spec.profile = profile::admit(spec.toolchain, spec.profile->file, scratch.path());

  return make_generation(
      spec.workspace, job_for(spec), observer, [&](engine::Job& job, store::GenerationProducts& products) {
        for (const std::string& note : spec.notes) job.note(note);
        engine::ProjectFiles files(job.store(), project, buildsys::ignored_files(plan.build, project), data);
        const std::unique_ptr<buildsys::BuildSystem> system = buildsys::system_named(plan.build.system);
        const stages::Setup setup{
            .plan = plan, .toolchain = spec.toolchain, .files = files, .retrain = spec.retrain};
        run_loop({.job = job, .spec = spec, .setup = setup, .system = *system, .sampler = sampler}, products);
      });
}

}  // namespace pgoloop::pipeline
