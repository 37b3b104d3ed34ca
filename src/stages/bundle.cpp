#include "pgoloop/stages/bundle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/collect/counters.hpp"
#include "pgoloop/collect/script.hpp"
#include "pgoloop/stages/deployment.hpp"
#include "pgoloop/support/archive.hpp"
#include "portable.hpp"

namespace pgoloop::stages {
namespace {

// The other machine runs each workload only once, so this is higher than a local run starts with.
constexpr double default_sampling_rate = 15'000;

void add_inputs(const PackBundle& stage, const fs::path& bundle) {
  const fs::path& project = stage.setup.project();
  for (const collect::Workload& workload : stage.setup.plan.workloads) {
    const std::vector<fs::path> inputs = declared_inputs(workload, project);
    for (const fs::path& input : inputs) {
      if (input.is_relative() && relative_inside(project / input, project)) continue;
      throw bad_input(fmt::format("{}: the input {} is outside the project, so a bundle has no place for it",
                                  workload.inputs_origin.place, input.string()),
                      "move it in, or link to it");
    }
    copy_inputs(inputs, project, stage.built_in_copy, bundle);
  }
}

void add_installed_copy(const PackBundle& stage, const Workplace& place, const fs::path& bundle) {
  if (std::ranges::none_of(stage.setup.plan.workloads, &collect::Workload::install)) return;
  // Not in the store, whose path may have spaces: few install rules quote DESTDIR.
  const TemporaryDirectory installed;
  install_for_workload(site_of(stage.setup, stage.build, place), stage.build, installed.path());
  fs::copy(installed.path(), bundle / "install",
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  fs::permissions(bundle / "install", fs::perms(0755));
  write_file(bundle / "installed.sh", collect::installed_script(search_paths_in(installed.path())));
}

bool counts_a_warmup(const Plan& plan) {
  return plan.recipe.training() == Training::Counts &&
         std::ranges::any_of(plan.workloads, [](const collect::Workload& workload) {
           return !workload.server.empty() && !workload.warmup.empty();
         });
}

void add_script(const PackBundle& stage, const fs::path& bundle) {
  const Plan& plan = stage.setup.plan;
  collect::ScriptPlan script{
      .bundle_id = bundle_id(plan, stage.build),
      .round = stage.round,
      .workloads = plan.workloads,
      .record_options = {"--rate", fmt::format("{}", plan.sampling.rate.value_or(default_sampling_rate)),
                         "--depth", std::to_string(plan.sampling.depth)}};
  if (plan.recipe.training() == Training::Counts)
    script.counter_pattern = collect::counter_pattern(stage.setup.toolchain, plan.counters);
  if (fs::exists(bundle / "lib")) script.library_directories.emplace("lib");
  write_file(bundle / "train.sh", training_script(script));
  fs::permissions(bundle / "train.sh", fs::perms(0755));
}

}  // namespace

// Results of bundles that earlier releases made carry this, so what goes into it cannot change.
std::string bundle_id(const Plan& plan, const Build& build) {
  std::vector<Document> parts;
  for (const Binary& binary : build.binaries) parts.push_back(Document::of(binary.build_id));
  for (const collect::Workload& workload : plan.workloads) {
    Strings commands = {workload.server, workload.command};
    if (!workload.setup.empty() || !workload.warmup.empty())
      append(commands, {workload.setup, workload.warmup});
    parts.push_back(Document::of(commands));
  }
  return hash_bytes(Document::of(parts).text()).hex;
}

BundleReport PackBundle::run(Workplace& place) const {
  place.forbid_reuse();
  place.summarize(file.value_or("not asked for"));
  BundleReport report{.round = round, .build_directory = build.directory};
  if (!file) return report;

  const TemporaryDirectory bundle(place.directory);
  copy_programs(build, bundle.path());
  require_intact(bundle.path() / "build", build.binaries);
  add_installed_copy(*this, place, bundle.path());
  add_inputs(*this, bundle.path());
  add_script(*this, bundle.path());
  fs::permissions(bundle.path(), fs::perms(0755));
  pack_directory(bundle.path(), *file);
  engine::record_own_file(place.store, setup.project(), *file);
  if (counts_a_warmup(setup.plan))
    place.note("a bundle's script cannot leave the warm-up out of a server's counts");
  report.file = fs::absolute(*file);
  return report;
}

}  // namespace pgoloop::stages
