// From recordings to the profile that the compiler gets: profgen, merge and preinline.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pgoloop/profile/samples.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {
namespace {

Json binaries_key(const Loop& loop) {
  Json key = Json::array({loop.toolchain.identity.hex, loop.settings().sampling.profgen_options});
  for (const BuiltBinary& binary : loop.build->binaries) key.push_back({binary.path, binary.hash.hex});
  return key;
}

store::StageOutput generate(Loop& loop, const Recording& recording, const StagePlace& place) {
  std::vector<profile::ProfiledBinary> binaries;
  for (const BuiltBinary& binary : loop.build->binaries)
    binaries.push_back(profile::open_binary(loop.build->directory / binary.path));
  std::vector<fs::path> traces;
  for (const std::string& hash : recording.traces) traces.push_back(loop.store().object_path({hash}));
  const TemporaryDirectory scratch(place.directory);
  const profile::GeneratedProfiles generated =
      generate_profiles(loop.toolchain, traces, binaries,
                        {.if_truncated = profile::IfTruncated::KeepWholeSamples,
                         .profgen_options = loop.settings().sampling.profgen_options,
                         .log = place.log},
                        scratch.path());
  store::StageOutput output{
      {{"summary", fmt::format("samples from {} of {} outputs", generated.profiles.size(), binaries.size())},
       {"notes", generated.notes}}};
  for (const profile::BinaryProfile& each : generated.profiles) {
    output.objects.push_back(loop.store().put_object(each.profile.file));
    output.result["profiles"].push_back(
        {{"binary", loop.build->binaries[each.binary].path}, {"hash", output.objects.back().hex}});
  }
  return output;
}

// A function that was inlined everywhere has no symbol, and is known only if it has samples.
Json reach_of(const Loop& loop) {
  std::map<std::string, std::set<std::string>> reached;
  std::map<fs::path, std::string> build_ids;
  for (const BuiltBinary& binary : loop.build->binaries) build_ids[binary.path] = binary.build_id;
  for (const Measurement& measurement : loop.measurements) {
    for_each_function(profile::identify(loop.store().object_path(measurement.profile)),
                      [&](const FunctionRecord& function) {
                        if (function.total > 0)
                          reached[build_ids.at(measurement.binary)].insert(function.name);
                      });
  }
  Json reach = Json::array();
  for (const BuiltBinary& binary : loop.build->binaries) {
    const std::set<std::string>& sampled = reached[binary.build_id];
    std::set<std::string> all = profile::function_symbols(loop.build->directory / binary.path);
    all.insert(sampled.begin(), sampled.end());
    const auto started = [&](const Recording& each) {
      return std::ranges::count(each.started, binary.path.string()) > 0;
    };
    const bool ran = !all.empty() && (!sampled.empty() || std::ranges::any_of(loop.recordings, started));
    reach.push_back({{"path", binary.path},
                     {"ran", ran},
                     {"functions", ran ? Json(all.size()) : Json()},
                     {"functions_reached", sampled.size()}});
  }
  return reach;
}

// The output whose symbols have most of the profile, and whether it has nearly all that any has.
std::pair<fs::path, bool> main_binary(const Loop& loop, const profile::Profile& flat) {
  constexpr double nearly_all = 0.95;
  const profile::Summary summary = summarize(flat, SIZE_MAX);
  std::map<std::string, double> in_any;
  std::pair<double, fs::path> best = {-1, {}};
  for (const BuiltBinary& binary : loop.build->binaries) {
    const fs::path file = loop.build->directory / binary.path;
    const std::set<std::string> symbols = profile::function_symbols(file);
    double total = 0;
    for (const FunctionRecord& function : summary.hottest) {
      if (symbols.contains(function.name))
        total += in_any[function.name] = static_cast<double>(function.total);
    }
    if (total > best.first && profile::open_binary(file).has_probes) best = {total, file};
  }
  if (best.second.empty())
    throw refusal("no output of the build has pseudo probes", "keep the build from stripping its outputs");
  double all = 0;
  for (const auto& [name, total] : in_any) all += total;
  return {best.second, best.first >= nearly_all * all};
}

}  // namespace

double weight_of(const Loop& loop, const Recording& recording) {
  const double most_exposure = std::ranges::max(loop.recordings, {}, &Recording::exposure).exposure;
  return recording.workload->weight * std::round(10 * most_exposure / recording.exposure) / 10;
}

void profgen_stages(Loop& loop) {
  for (const Recording& recording : loop.recordings) {
    const store::FinishedStage stage = loop.job.stage(
        {.kind = "profgen",
         .name = loop.recordings.size() == 1 ? "profgen" : "profgen:" + recording.workload->name,
         .inputs = Json::array({binaries_key(loop), recording.traces}),
         .work = [&](const StagePlace& place) { return generate(loop, recording, place); }});
    for (const Json& profile : stage.result.at("profiles")) {
      loop.measurements.push_back(
          {profile.at("binary").get<std::string>(), {profile.at("hash")}, weight_of(loop, recording)});
    }
  }
}

void keep_merged_samples(store::Store& store, const Toolchain& toolchain,
                         std::vector<profile::WeightedProfile> parts, const fs::path& scratch,
                         store::StageOutput& output) {
  std::multimap<double, profile::WeightedProfile, std::greater<>> by_heat;
  for (const profile::WeightedProfile& part : parts)
    by_heat.emplace(part.weight * static_cast<double>(summarize(part.profile, 0).total), part);
  parts.clear();
  for (const auto& [heat, part] : by_heat) parts.push_back(part);
  if (const Strings clashing = clashing_functions(parts); !clashing.empty()) {
    output.result["notes"].push_back(fmt::format(
        "the binaries have different code under the same name for {}, first {}; a sample profile holds "
        "one version of each, from the hottest binary",
        counted(clashing.size(), "function"), profile::display_name(clashing.front())));
  }
  keep_profile(store, merge(toolchain, parts, scratch / "merged", profile::IfChecksumsDiffer::KeepFirst),
               output);
}

store::StageOutput merged_samples(const Loop& loop, const std::vector<Measurement>& measurements,
                                  const StagePlace& place) {
  std::vector<profile::WeightedProfile> parts;
  for (const Measurement& part : measurements)
    parts.push_back({profile::identify(loop.store().object_path(part.profile)), part.weight, part.binary});
  const TemporaryDirectory scratch(place.directory);
  store::StageOutput output;
  keep_merged_samples(loop.store(), loop.toolchain, parts, scratch.path(), output);
  return output;
}

void merge_samples_stage(Loop& loop) {
  Json inputs = binaries_key(loop);
  for (const Measurement& part : loop.measurements)
    inputs.push_back({part.binary, part.profile.hex, part.weight});
  for (const Recording& recording : loop.recordings) inputs.push_back(recording.started);
  const auto work = [&](const StagePlace& place) {
    store::StageOutput output = merged_samples(loop, loop.measurements, place);
    output.result["report"] = {{"reach", reach_of(loop)}};
    return output;
  };
  loop.profile =
      stored_profile(loop.job.stage({.kind = "merge", .name = "merge", .inputs = inputs, .work = work}));
  loop.job.products().profile = loop.profile;
  loop.measurements.clear();
}

void preinline_stage(Loop& loop) {
  const store::StoredProfile stored = *loop.profile;
  if (stored.kind != ProfileKind::Probe) return;
  const profile::Profile flat{loop.store().object_path(stored.hash), stored.kind};
  const profile::SampleTraits traits = traits_of(flat);
  if (traits.preinlined || traits.layout != profile::ContextLayout::Flat) return;
  if (!loop.build) {
    // The profile was given. The preinliner takes the sizes of functions from a binary.
    loop.profile.reset();
    probe_stage(loop);
  }

  const collect::SamplingSettings& settings = loop.settings().sampling;
  const auto work = [&](const StagePlace& place) {
    const auto [binary, has_nearly_all] = main_binary(loop, flat);
    const TemporaryDirectory scratch(place.directory);
    const profile::Profile result =
        preinline(loop.toolchain, flat, binary,
                  {settings.nest ? profile::ContextLayout::Nested : profile::ContextLayout::Flat,
                   settings.duplicate_contexts, has_nearly_all, settings.profgen_options},
                  scratch.path() / "preinlined");
    store::StageOutput output{.objects = {stored.hash}};
    keep_profile(loop.store(), result, output);
    std::uint64_t decisions = 0;
    for_each_context(result, [&](const profile::SampledContext& context) {
      if (context.should_be_inlined && !context.function.context.empty()) ++decisions;
    });
    output.result["summary"] = counted(decisions, "context") + " to inline";
    output.result["report"] = {{"flat_profile_hash", stored.hash.hex}};
    return output;
  };
  loop.profile =
      stored_profile(loop.job.stage({.kind = "preinline",
                                     .name = "preinline",
                                     .inputs = Json::array({binaries_key(loop), stored.hash.hex,
                                                            settings.nest, settings.duplicate_contexts}),
                                     .work = work}));
  loop.job.products().profile = loop.profile;
}

}  // namespace pgoloop::driver
