#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "sample_file.hpp"

namespace pgoloop::profile {

Summary summarize_samples(const Profile& profile) {
  const std::map<std::string, std::uint64_t> totals = totals_by_function(profile);
  Summary summary{.functions = totals.size()};
  for (const auto& [name, total] : totals) {
    if (total == 0) continue;
    ++summary.functions_reached;
    summary.total = llvm::SaturatingAdd(summary.total, total);
    summary.hottest.push_back({.name = name, .total = total});
  }
  return summary;
}

std::uint64_t density_of(const Profile& profile) {
  std::map<std::string, std::map<std::string, std::uint64_t>> functions;
  for_each_context(profile, [&](const SampledContext& context) {
    if (context.function.context_sensitive) return;
    auto& places = functions[context.function.name];
    for (const auto& [place, count] : context.function.counts)
      places[place] = llvm::SaturatingAdd(places[place], count);
  });
  std::vector<std::uint64_t> counts;
  for (const auto& [name, places] : functions) {
    for (const auto& [place, count] : places) counts.push_back(count);
  }
  return density_of(std::move(counts));
}

}  // namespace pgoloop::profile
