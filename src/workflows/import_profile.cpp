#include "pgoloop/workflows/import_profile.hpp"

#include "pgoloop/profile/profgen.hpp"
#include "pgoloop/stages/import_profile.hpp"
#include "pgoloop/stages/merge.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::workflows {
namespace {

// Stores the profiles that llvm-profgen has made of a recording. It runs before the store is opened, so
// that bad input leaves no trace.
struct KeepSamples {
  static constexpr const char* kind = "profgen";
  using Output = StoredProfile;

  const Toolchain& toolchain;
  const SampleImport& request;
  const profile::GeneratedProfiles& generated;

  void key(engine::Key& key) const {
    key("the toolchain", toolchain.identity);
    key("the recording", hash_file(request.recording));
    key("--ignore-stacks", request.ignore_stacks);
    Strings binaries;
    for (const fs::path& file : request.binaries) append(binaries, {file.filename(), hash_file(file).hex});
    key("the binaries", binaries);
    std::vector<Hash> profiles;
    for (const profile::BinaryProfile& each : generated.profiles)
      profiles.push_back(hash_file(each.profile.file));
    key("what llvm-profgen made of them", profiles);
  }

  Output run(engine::Workplace& place) const {
    std::vector<profile::WeightedProfile> parts;
    for (const profile::BinaryProfile& each : generated.profiles)
      parts.push_back({.profile = each.profile, .name = display_path(request.binaries[each.binary])});
    place.note(generated.notes);
    const profile::Density density = generated.survey.held_to(profile::default_min_density);
    if (!density.is_enough()) place.note("the recording has " + density.describe());
    const StoredProfile kept = stages::keep_merged_samples(place, toolchain, parts);
    place.summarize(density.describe());
    return kept;
  }
};

pipeline::GenerationJob import_job(const fs::path& file, const Toolchain& toolchain,
                                   const std::optional<std::string>& label) {
  return {.kind = "import",
          .origin = {.recipe = "import", .toolchain = pipeline::record_of(toolchain)},
          .request = hash_bytes("import " + file.string()),
          .options = {.label = label}};
}

}  // namespace

RunResult import_profile(const Workspace& workspace, const fs::path& file,
                         const std::optional<std::string>& label, const Observer& observer) {
  if (label) store::check_label_name(*label);
  const Toolchain toolchain = project_toolchain(workspace.project);
  const TemporaryDirectory scratch;
  const stages::ImportProfile stage{profile::admit(toolchain, file, scratch.path())};
  return make_generation(
      workspace, import_job(file, toolchain, label), observer,
      [&](engine::Job& job, store::GenerationProducts& products) { products.profile = job.run(stage); });
}

RunResult import_samples(const Workspace& workspace, const SampleImport& request, const Observer& observer) {
  if (request.label) store::check_label_name(*request.label);
  require_input_file(request.recording, "the recording", UINTMAX_MAX);
  const Toolchain toolchain = project_toolchain(workspace.project);
  std::vector<profile::ProfiledBinary> binaries;
  for (const fs::path& file : request.binaries) binaries.push_back(profile::open_binary(file));

  const TemporaryDirectory scratch;
  fs::path trace = request.recording;
  if (profile::is_perf_data(request.recording)) {
    trace = scratch.path() / "trace";
    profile::convert_perf_data(request.recording, trace);
  }
  const config::Config config = config::load_config(workspace.project);
  const profile::ProfgenOptions options{
      .stacks = request.ignore_stacks ? profile::Stacks::Ignore : profile::Stacks::Use,
      .max_contexts = config.plan.sampling.max_contexts,
      .room = {job_count(config.host), config.host.max_memory_bytes.value_or(UINT64_MAX)}};
  const profile::GeneratedProfiles generated =
      generate_profiles(toolchain, {trace}, binaries, options, scratch.path());
  const KeepSamples stage{toolchain, request, generated};
  return make_generation(
      workspace, import_job(request.recording, toolchain, request.label), observer,
      [&](engine::Job& job, store::GenerationProducts& products) { products.profile = job.run(stage); });
}

}  // namespace pgoloop::workflows
