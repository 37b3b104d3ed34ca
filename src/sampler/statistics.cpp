#include "statistics.hpp"

#include <llvm/ADT/SmallPtrSet.h>

#include <algorithm>

#include "pgoloop/support/patterns.hpp"

namespace pgoloop::sampler {
namespace {

constexpr std::size_t max_places = 10;

std::string name_of(Cut cut) {
  switch (cut) {
    case Cut::SystemCall:
      return "system_call";
    case Cut::ClockRead:
      return "clock_read";
    case Cut::Unsupported:
      return "unsupported_instruction";
    case Cut::Fault:
      return "fault";
    case Cut::TooLong:
      return "too_long";
    case Cut::None:
      break;
  }
  return {};
}

}  // namespace

void Statistics::add(const Burst& burst) {
  ++totals_.bursts;
  if (!burst.in_system_call) ++hits_[place_of(burst.start)];
  llvm::SmallPtrSet<const Binary*, 4> passed;
  for (std::size_t i = 0; i < burst.branches.size(); ++i) {
    const Branch& branch = burst.branches[i];
    if (const Binary* binary = binaries_.holding(branch.from)) {
      ++sources_[branch.from];
      if (passed.insert(binary).second) ++bursts_in_[binary];
    }
    const bool is_real = branch.from != outside && branch.to != outside;
    Range& range = ranges_[place_of(branch.to)];
    totals_.branches += is_real ? 1 : 0;
    range.landings += is_real ? 1 : 0;
    if (i + 1 < burst.branches.size() && place_of(branch.to) != 0) {
      range.last = std::max(range.last, burst.branches[i + 1].from);
    }
  }
  if (burst.cut == Cut::None) {
    ++totals_.complete;
    return;
  }
  if (burst.cut == Cut::SystemCall || burst.cut == Cut::ClockRead) ++totals_.unknowable;
  const std::string cause = name_of(burst.cut);
  Cuts& cuts = totals_.cuts[cause];
  ++cuts.bursts;
  if (!burst.cut_mnemonic.empty()) ++cuts.mnemonics[std::string(burst.cut_mnemonic)];
  ++cut_places_[cause][place_of(burst.cut_at)];
}

std::vector<Place> Statistics::top_places(const Counts& counts) const {
  std::vector<std::pair<std::uint64_t, Address>> sorted;
  for (const auto& [address, count] : counts) sorted.emplace_back(count, address);
  std::ranges::sort(sorted, std::greater());
  sorted.resize(std::min(sorted.size(), max_places));
  std::vector<Place> places;
  for (const auto& [count, address] : sorted) {
    const Binary* binary = binaries_.holding(address);
    places.push_back(binary != nullptr ? Place{binary->path, address - binary->base, count}
                                       : Place{.count = count});
  }
  return places;
}

Statistics::Counts Statistics::uncovered_hits() const {
  std::vector<std::pair<Address, Address>> reach;
  for (const auto& [first, range] : ranges_) reach.emplace_back(first, range.last);
  std::ranges::sort(reach);
  for (std::size_t i = 1; i < reach.size(); ++i)
    reach[i].second = std::max(reach[i].second, reach[i - 1].second);
  Counts uncovered;
  for (const auto& [address, count] : hits_) {
    const auto after = std::ranges::upper_bound(reach, address, {}, &std::pair<Address, Address>::first);
    if (after == reach.begin() || std::prev(after)->second < address) uncovered[address] = count;
  }
  return uncovered;
}

const Binary* Statistics::main_binary() const {
  static const Strings runtime = {"libc.so*", "libc-2*",   "libm.so*", "libstdc++*",
                                  "libc++*",  "libgcc_s*", "ld-*",     "?vdso?"};
  const auto rank = [](const auto& entry) {
    return std::pair(!matches_any(runtime, fs::path(entry.first->path).filename()), entry.second);
  };
  return bursts_in_.empty() ? nullptr : std::ranges::max_element(bursts_in_, {}, rank)->first;
}

profile::Density Statistics::density_in(const Binary* binary) const {
  if (binary == nullptr) return {};
  std::vector<std::uint64_t> counts;
  for (const auto& [source, count] : sources_) {
    if (binaries_.holding(source) == binary) counts.push_back(count);
  }
  return {bursts_in_.at(binary), profile::density_of(std::move(counts))};
}

bool Statistics::is_dense() {
  if (totals_.bursts < next_density_check_) return false;
  next_density_check_ += next_density_check_ / 20;
  return density_in(main_binary()).is_enough();
}

Report Statistics::report() const {
  Report report = totals_;
  if (const Binary* binary = main_binary()) report.main_binary = binary->path;
  report.density = density_in(main_binary());
  for (const auto& [cause, places] : cut_places_) report.cuts[cause].top_places = top_places(places);
  const Counts uncovered = uncovered_hits();
  for (const auto& [address, count] : uncovered) report.uncovered += count;
  report.top_uncovered = top_places(uncovered);
  std::map<const Binary*, std::uint64_t> landings;
  for (const auto& [first, range] : ranges_) landings[binaries_.holding(first)] += range.landings;
  for (const Binary& binary : binaries_.all())
    report.binaries.push_back({binary.path, binary.build_id, landings[&binary]});
  return report;
}

}  // namespace pgoloop::sampler
