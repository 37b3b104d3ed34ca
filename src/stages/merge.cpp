#include "pgoloop/stages/merge.hpp"

#include <fmt/core.h>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/stages/import_profile.hpp"
#include "pgoloop/stages/programs.hpp"
#include "verdict.hpp"

namespace pgoloop::stages {
namespace {

// Gives each function of each part to `visit`, with its binary's build id, which copies of the binary share.
void for_each_function_in(const store::Store& store, const Build& build, const PartialProfiles& profiles,
                          const std::function<void(const std::string&, const FunctionRecord&)>& visit) {
  std::map<fs::path, std::string> build_ids;
  for (const Binary& binary : build.binaries) build_ids[binary.path] = binary.build_id;
  for (const PartialProfile& part : profiles.parts) {
    const std::string& build_id = build_ids.at(part.binary);
    for_each_function(profile::identify(store.checked_object(part.hash)),
                      [&](const FunctionRecord& function) { visit(build_id, function); });
  }
}

std::vector<Reach> reach_of(const MergeCounts& stage, const store::Store& store) {
  using Functions = std::set<std::pair<std::string, std::uint64_t>>;
  std::map<std::string, Functions> all;
  std::map<std::string, Functions> reached;
  for_each_function_in(store, stage.build, stage.counts,
                       [&](const std::string& build_id, const FunctionRecord& function) {
                         all[build_id].emplace(function.name, function.checksum);
                         if (function.total > 0) reached[build_id].emplace(function.name, function.checksum);
                       });
  std::vector<Reach> list;
  for (const Binary& binary : stage.build.binaries) {
    Reach reach{.path = binary.path,
                .ran = all.contains(binary.build_id),
                .functions_reached = reached[binary.build_id].size()};
    if (reach.ran) reach.functions = all[binary.build_id].size();
    list.push_back(reach);
  }
  return list;
}

std::vector<Reach> reach_of(const MergeSamples& stage, const store::Store& store) {
  std::map<std::string, std::set<std::string>> reached;
  for (const PartialProfile& part : stage.samples.parts) {
    const Binary& binary = *std::ranges::find(stage.build.binaries, part.binary, &Binary::path);
    const profile::Summary summary = summarize(profile::identify(store.checked_object(part.hash)), SIZE_MAX);
    for (const FunctionRecord& function : summary.hottest) reached[binary.build_id].insert(function.name);
  }
  std::vector<Reach> list;
  for (const Binary& binary : stage.build.binaries) {
    const std::set<std::string>& sampled = reached[binary.build_id];
    // A function that was inlined everywhere has no symbol, and is known only if it has samples.
    std::set<std::string> all = profile::function_symbols(stage.build.file_of(binary));
    all.insert(sampled.begin(), sampled.end());
    Reach reach{.path = binary.path,
                .ran = !all.empty() && (!sampled.empty() || stage.started.contains(binary.path)),
                .functions_reached = sampled.size()};
    if (reach.ran) reach.functions = all.size();
    list.push_back(reach);
  }
  return list;
}

std::vector<TrainedOutput> trained_outputs(const MergeCounts& stage, const store::Store& store,
                                           const std::vector<Reach>& reach) {
  std::map<std::string, std::uint64_t> counts;
  for_each_function_in(store, stage.build, stage.counts,
                       [&](const std::string& build_id, const FunctionRecord& function) {
                         counts[build_id] += function.total;
                       });
  const Programs programs(stage.programs, stage.build);
  std::vector<TrainedOutput> outputs;
  for (const Binary& binary : without_copies(stage.build.binaries)) {
    const Reach& reached = *std::ranges::find(reach, binary.path, &Reach::path);
    const auto counters = loaded_section(stage.build.file_of(binary), "__llvm_prf_cnts");
    outputs.push_back({.name = binary.path,
                       .is_executable = binary.kind == BinaryKind::Executable,
                       .is_named = !stage.programs.empty() && programs.is_named(binary),
                       .counters = counters ? counters->bytes / sizeof(std::uint64_t) : 0,
                       .functions = reached.functions.value_or(0),
                       .functions_reached = reached.functions_reached,
                       .counts = counts[binary.build_id]});
  }
  return outputs;
}

bool has_hot_coroutines(const Build& build, const profile::Profile& profile) {
  constexpr double least_share = 0.01;
  std::set<std::string> coroutines;
  for (const Binary& binary : without_copies(build.binaries)) {
    for (const auto& [symbol, bytes] : function_sizes(build.file_of(binary))) {
      if (contains(symbol, ".resume")) coroutines.insert(symbol.substr(0, symbol.find('.')));
    }
  }
  if (coroutines.empty()) return false;
  double all = 0;
  double in_coroutines = 0;
  for_each_function(profile, [&](const FunctionRecord& function) {
    // A static function's name starts with its file.
    const std::string symbol = function.name.substr(function.name.rfind(';') + 1);
    all += static_cast<double>(function.total);
    if (coroutines.contains(symbol)) in_coroutines += static_cast<double>(function.total);
  });
  return in_coroutines > least_share * all;
}

std::vector<profile::WeightedProfile> hottest_first(const std::vector<profile::WeightedProfile>& parts) {
  std::multimap<double, profile::WeightedProfile, std::greater<>> by_heat;
  for (const profile::WeightedProfile& part : parts)
    by_heat.emplace(part.weight * static_cast<double>(summarize(part.profile, 0).total), part);
  std::vector<profile::WeightedProfile> sorted;
  for (const auto& [heat, part] : by_heat) sorted.push_back(part);
  return sorted;
}

}  // namespace

std::vector<profile::WeightedProfile> files_of(const store::Store& store, const PartialProfiles& profiles) {
  std::vector<profile::WeightedProfile> files;
  for (const PartialProfile& part : profiles.parts)
    files.push_back({profile::identify(store.checked_object(part.hash)), part.weight, part.binary});
  return files;
}

void MergeCounts::key(Key& key) const {
  key("the toolchain", toolchain.identity);
  key("the counts", counts);
  key("the profile", refined);
  key("train.programs", programs);
  // The binaries matter only to the reach, and only by their names.
  Strings names;
  for (const Binary& binary : build.binaries) names.push_back(binary.path);
  key("the names of the binaries", names);
}

Merged MergeCounts::run(Workplace& place) const {
  std::vector<profile::WeightedProfile> parts = files_of(place.store, counts);
  if (refined) parts.push_back({file_of(place.store, *refined)});
  const TemporaryDirectory scratch(place.directory);
  Merged merged{.profile = keep_profile(place, merge(toolchain, parts, scratch.path() / "merged"))};
  if (refined) return merged;
  merged.reach = reach_of(*this, place.store);
  place.note(doubts_about_training(trained_outputs(*this, place.store, merged.reach)));
  merged.has_hot_coroutines = has_hot_coroutines(build, file_of(place.store, merged.profile));
  return merged;
}

void MergeSamples::key(Key& key) const {
  key("the toolchain", toolchain.identity);
  key("the binaries", build.binaries);
  key("the samples", samples);
  key("the binaries that ran", started);
}

Merged MergeSamples::run(Workplace& place) const {
  const profile::ParseOnce parse_once;
  return {.profile = keep_merged_samples(place, toolchain, files_of(place.store, samples)),
          .reach = reach_of(*this, place.store)};
}

StoredProfile keep_merged_samples(Workplace& place, const Toolchain& toolchain,
                                  const std::vector<profile::WeightedProfile>& parts) {
  if (parts.size() == 1 && parts.front().weight == 1) return keep_profile(place, parts.front().profile);
  const std::vector<profile::WeightedProfile> sorted = hottest_first(parts);
  if (const Strings clashing = clashing_functions(sorted); !clashing.empty()) {
    place.note(fmt::format(
        "the binaries have different code under the same name for {}, first {}; a sample profile holds "
        "one version of each, from the hottest binary",
        counted(clashing.size(), "function"), profile::display_name(clashing.front())));
  }
  const TemporaryDirectory scratch(place.directory);
  return keep_profile(
      place, merge(toolchain, sorted, scratch.path() / "merged", profile::IfChecksumsDiffer::KeepFirst));
}

}  // namespace pgoloop::stages
