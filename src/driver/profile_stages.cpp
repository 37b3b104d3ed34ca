#include <fmt/core.h>

#include "loop.hpp"
#include "pgoloop/profile/flatten.hpp"

namespace pgoloop::driver {
namespace {

// For each output, how many of its functions any workload ran.
Json reach_of(const Loop& loop) {
  std::map<fs::path, std::map<std::pair<std::string, std::uint64_t>, bool>> ran;
  for (const Measurement& measurement : loop.measurements) {
    for_each_function(profile::identify(loop.store().object_path(measurement.profile)),
                      [&](const FunctionRecord& function) {
                        ran[measurement.binary][{function.name, function.checksum}] |= function.total > 0;
                      });
  }
  // A copy of a binary has its build id, and was measured under the first one's name.
  std::map<std::string, fs::path> measured_as;
  Json reach = Json::array();
  for (const BuiltBinary& binary : loop.build->binaries) {
    const auto& functions = ran[measured_as.try_emplace(binary.build_id, binary.path).first->second];
    std::size_t reached = 0;
    for (const auto& [function, did_run] : functions) reached += did_run ? 1 : 0;
    reach.push_back({{"path", binary.path},
                     {"ran", !functions.empty()},
                     {"functions", functions.empty() ? Json() : Json(functions.size())},
                     {"functions_reached", reached}});
  }
  return reach;
}

}  // namespace

void keep_profile(store::Store& store, const profile::Profile& profile, store::StageOutput& output) {
  const profile::Summary summary = summarize(profile, 0);
  if (summary.total == 0) {
    throw refusal("the profile is empty: it has no counts",
                  "train on a workload that runs the programs in \"$PGOLOOP_BUILD\"");
  }
  const store::StoredProfile stored =
      add_profile(store, profile.file, profile.kind,
                  [&](const FunctionVisitor& visit) { for_each_function(profile, visit); });
  output.objects.push_back(stored.hash);
  output.result["profile"] = {{"hash", stored.hash.hex}, {"kind", kind_name(stored.kind)}};
  output.result["summary"] = fmt::format("{} with counts", counted(summary.functions_reached, "function"));
}

store::StoredProfile stored_profile(const store::FinishedStage& stage) {
  const Json& profile = stage.result.at("profile");
  return {{profile.at("hash")}, parse_profile_kind(profile.at("kind").get<std::string>())};
}

void merge_stage(Loop& loop) {
  std::vector<Measurement> parts = loop.measurements;
  // Context-sensitive counts refine the first round's, and are of no use without them.
  const bool refines = loop.build->options.instrumentation == Instrumentation::ContextSensitive;
  if (refines) parts.push_back({"", loop.profile->hash});
  Json inputs = Json::array({loop.toolchain.identity.hex});
  for (const Measurement& part : parts) inputs.push_back({part.binary, part.profile.hex, part.weight});
  for (const BuiltBinary& binary : loop.build->binaries) inputs.push_back(binary.path);

  const auto work = [&](const StagePlace& place) {
    std::vector<profile::WeightedProfile> weighted;
    for (const Measurement& part : parts) {
      weighted.push_back(
          {profile::identify(loop.store().object_path(part.profile)), part.weight, part.binary});
    }
    const TemporaryDirectory scratch(place.directory);
    store::StageOutput output;
    keep_profile(loop.store(), merge(loop.toolchain, weighted, scratch.path() / "merged"), output);
    if (!refines) output.result["report"] = {{"reach", reach_of(loop)}};
    return output;
  };
  loop.profile =
      stored_profile(loop.job.stage({.kind = "merge", .name = "merge", .inputs = inputs, .work = work}));
  loop.job.products().profile = loop.profile;
  loop.measurements.clear();
}

void flatten_stage(Loop& loop) {
  const auto work = [&](const StagePlace& place) {
    const TemporaryDirectory scratch(place.directory);
    const profile::Profile with_contexts{loop.store().object_path(loop.profile->hash), loop.profile->kind};
    store::StageOutput output;
    keep_profile(loop.store(), without_contexts(loop.toolchain, with_contexts, scratch.path() / "flattened"),
                 output);
    return output;
  };
  const Json inputs = Json::array({loop.toolchain.identity.hex, loop.profile->hash.hex});
  loop.profile =
      stored_profile(loop.job.stage({.kind = "flatten", .name = "flatten", .inputs = inputs, .work = work}));
  loop.job.products().profile = loop.profile;
}

store::StoredProfile import_stage(Job& job, const profile::Profile& profile) {
  const auto work = [&](const StagePlace&) {
    store::StageOutput output;
    keep_profile(job.store(), profile, output);
    return output;
  };
  job.products().profile = stored_profile(
      job.stage({.kind = "import", .name = "import", .inputs = hash_file(profile.file).hex, .work = work}));
  return *job.products().profile;
}

}  // namespace pgoloop::driver
