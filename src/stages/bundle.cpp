#include "pgoloop/stages/bundle.hpp"

#include <fmt/core.h>

#include "pgoloop/collect/counters.hpp"
#include "pgoloop/collect/script.hpp"
#include "pgoloop/support/archive.hpp"
#include "pgoloop/toolchain/libraries.hpp"

namespace pgoloop::stages {
namespace {

// The other machine runs each workload only once, so this is higher than a local run starts with.
constexpr double default_sampling_rate = 15'000;

void copy_into(const fs::path& file, const fs::path& place) {
  fs::create_directories(place.parent_path());
  fs::copy_file(file, place, fs::copy_options::skip_existing);
}

void link_at(const fs::path& place, const fs::path& target) {
  fs::create_directories(place.parent_path());
  if (!fs::exists(place)) fs::create_symlink(target.lexically_relative(place.parent_path()), place);
}

// A run path may be absolute, so each library is also in lib/, where the script has the loader look.
void add_programs(const Build& build, const fs::path& bundle) {
  std::set<fs::path> files;
  for (const Binary& binary : build.binaries) {
    files.insert(binary.path);
    for (const auto& [name, library] : private_libraries(build.file_of(binary))) {
      if (const auto built = relative_inside(library, build.directory)) {
        files.insert(*built);
        link_at(bundle / "lib" / name, bundle / "build" / *built);
      } else {
        copy_into(library, bundle / "lib" / name);
      }
    }
  }
  for (const fs::path& file : files) copy_into(build.directory / file, bundle / "build" / file);
  for (const auto& [link, target] : source::links_to(build.directory, files))
    link_at(bundle / "build" / link, bundle / "build" / target);
}

void add_inputs(const PackBundle& stage, const fs::path& bundle) {
  const fs::path& project = stage.setup.project();
  fs::create_directory(bundle / "project");
  for (const collect::Workload& workload : stage.setup.plan.workloads) {
    for (const fs::path& input : declared_inputs(workload, project)) {
      if (input.is_absolute() || !relative_inside(project / input, project)) {
        throw bad_input(
            fmt::format("{}: the input {} is outside the project, so a bundle has no place for it",
                        workload.inputs_origin.place, input.string()),
            "move it in, or link to it");
      }
      copy_into(project / input, bundle / "project" / input);
      if (stage.built_in_copy) link_at(bundle / "build" / input, bundle / "project" / input);
    }
  }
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
  for (const collect::Workload& workload : plan.workloads)
    parts.push_back(Document::of(Strings{workload.server, workload.command}));
  return hash_bytes(Document::of(parts).text()).hex;
}

BundleReport PackBundle::run(Workplace& place) const {
  place.forbid_reuse();
  place.summarize(file.value_or("not asked for"));
  BundleReport report{.round = round, .build_directory = build.directory};
  if (!file) return report;

  const TemporaryDirectory bundle(place.directory);
  add_programs(build, bundle.path());
  add_inputs(*this, bundle.path());
  add_script(*this, bundle.path());
  fs::permissions(bundle.path(), fs::perms(0755));
  pack_directory(bundle.path(), *file);
  engine::record_own_file(place.store, setup.project(), *file);
  report.file = fs::absolute(*file);
  return report;
}

}  // namespace pgoloop::stages
