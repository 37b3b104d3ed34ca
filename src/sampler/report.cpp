#include "pgoloop/sampler/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/text.hpp"

namespace pgoloop::sampler {
namespace {

constexpr std::size_t max_mnemonics = 10;
constexpr double notable_share = 0.01;

template <typename T>
double ratio(T part, T whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

double held_share(const Report& report) {
  return ratio(report.held_seconds, report.held_seconds + report.cpu_seconds);
}

double rate(const Report& report) {
  return ratio(static_cast<double>(report.bursts), report.cpu_seconds);
}

std::vector<std::pair<std::string, std::uint64_t>> top_mnemonics(const Cuts& cuts) {
  std::vector<std::pair<std::string, std::uint64_t>> top(cuts.mnemonics.begin(), cuts.mnemonics.end());
  std::ranges::sort(top, std::greater(), [](const auto& entry) { return entry.second; });
  top.resize(std::min(top.size(), max_mnemonics));
  return top;
}

std::vector<Document> describe(const std::vector<Place>& places) {
  std::vector<Document> list;
  for (const Place& place : places) {
    list.push_back(
        {{"binary", place.binary}, {"address", fmt::format("{:#x}", place.address)}, {"count", place.count}});
  }
  return list;
}

std::string in_words(const Place& place) {
  return place.binary.empty() ? "generated code"
                              : fmt::format("{} {:#x}", printable(place.binary), place.address);
}

}  // namespace

Document describe(const Report& report) {
  std::map<std::string, Document> cuts;
  for (const auto& [cause, cut] : report.cuts) {
    Document mnemonics;
    for (const auto& [name, count] : top_mnemonics(cut)) mnemonics.add({{name, count}});
    cuts[cause] = {{"bursts", cut.bursts}, {"mnemonics", mnemonics}, {"places", describe(cut.top_places)}};
  }
  std::vector<Document> binaries;
  for (const SampledBinary& binary : report.binaries) {
    binaries.push_back({{"path", binary.path}, {"build_id", binary.build_id}, {"branches", binary.branches}});
  }
  return {{"bursts", report.bursts},
          {"branches", report.branches},
          {"complete_share", ratio(report.complete, report.bursts)},
          {"complete_share_of_predictable", ratio(report.complete, report.bursts - report.unknowable)},
          {"density", report.density.density},
          {"dense", report.density.is_enough()},
          {"shortfall", report.density.shortfall()},
          {"interrupted", report.interrupted},
          {"cuts", cuts},
          {"uncovered", Document{{"share", ratio(report.uncovered, report.bursts)},
                                 {"places", describe(report.top_uncovered)}}},
          {"effective_rate", rate(report)},
          {"held_share", held_share(report)},
          {"held_seconds", report.held_seconds},
          {"cpu_seconds", report.cpu_seconds},
          {"peak_memory_bytes", report.peak_memory_bytes},
          {"binaries", binaries}};
}

std::string summarize(const Report& report) {
  if (report.bursts == 0) {
    return fmt::format("recorded no bursts in {} of CPU time; use a longer workload or a higher --rate\n",
                       format_seconds(report.cpu_seconds));
  }
  std::string text = fmt::format(
      "recorded {} branches in {}, {:.0f} per CPU second; threads were held {:.1f}% of the time\n"
      "  complete: {:.1f}%, or {:.1f}% without those that reach a system call or clock read\n",
      report.branches, counted(report.bursts, "burst"), rate(report), 100 * held_share(report),
      100 * ratio(report.complete, report.bursts),
      100 * ratio(report.complete, report.bursts - report.unknowable));
  for (const auto& [cause, cut] : report.cuts) {
    const double share = ratio(cut.bursts, report.bursts);
    if (share < notable_share) continue;
    text += fmt::format("  cut short: {:.1f}% {}", 100 * share, replace_all(cause, "_", " "));
    if (!cut.mnemonics.empty()) text += fmt::format(" ({})", top_mnemonics(cut).front().first);
    text += fmt::format(", most at {}\n", in_words(cut.top_places.front()));
  }
  if (const double share = ratio(report.uncovered, report.bursts); share >= notable_share) {
    text += fmt::format("  in no burst: the code of {:.1f}% of the time, most at {}\n", 100 * share,
                        in_words(report.top_uncovered.front()));
  }
  if (!report.main_binary.empty())
    text += fmt::format("  {} has {}\n", printable(report.main_binary), report.density.describe());
  if (report.clock_obstacle) {
    text += fmt::format(
        "note: threads were stopped by interrupts, which can reach them in a system call, since {}; set "
        "kernel.perf_event_paranoid to 2, or give the container --cap-add=PERFMON\n",
        *report.clock_obstacle);
  }
  return text;
}

}  // namespace pgoloop::sampler
