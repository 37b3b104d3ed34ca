#include "pgoloop/driver/import_samples.hpp"

#include "pgoloop/driver/profile_source.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {

RunResult import_samples(const fs::path& project, const fs::path& store_root, const SampleImport& request,
                         const Observer& observer) {
  if (request.label) store::check_label_name(*request.label);
  require_input_file(request.recording, "the recording", UINTMAX_MAX);
  const Toolchain toolchain = project_toolchain(project);
  Json inputs =
      Json::array({toolchain.identity.hex, hash_file(request.recording).hex, request.ignore_stacks});
  std::vector<profile::ProfiledBinary> binaries;
  for (const fs::path& file : request.binaries) {
    binaries.push_back(profile::open_binary(file));
    inputs.push_back({file.filename(), hash_file(file).hex});
  }

  // Before the store is opened, so that bad input leaves no trace.
  const TemporaryDirectory scratch;
  fs::path trace = request.recording;
  if (profile::is_perf_data(trace))
    profile::convert_perf_data(request.recording, trace = scratch.path() / "trace");
  const profile::GeneratedProfiles generated = generate_profiles(
      toolchain, {trace}, binaries,
      {.stacks = request.ignore_stacks ? profile::Stacks::Ignore : profile::Stacks::Use}, scratch.path());
  std::vector<profile::WeightedProfile> parts;
  for (const profile::BinaryProfile& each : generated.profiles)
    parts.push_back({each.profile, 1, display_path(binaries[each.binary].file)});

  store::Store store(store_root, store::IfMissing::Create);
  const auto work = [&](const StagePlace&) {
    store::StageOutput output{{{"notes", generated.notes}}};
    keep_merged_samples(store, toolchain, parts, scratch.path(), output);
    return output;
  };
  const Json made_with = {
      {"clang", toolchain.clang}, {"version", toolchain.version}, {"identity", toolchain.identity.hex}};
  return Job::run(
      store,
      {"import",
       project,
       {{"file", request.recording}, {"binaries", request.binaries}, {"label", or_null(request.label)}},
       {.recipe = "import", .toolchain = made_with},
       request.label},
      observer, [&](Job& job) {
        job.products().profile =
            stored_profile(job.stage({.kind = "profgen", .name = "profgen", .inputs = inputs, .work = work}));
      });
}

}  // namespace pgoloop::driver
