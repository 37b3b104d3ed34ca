#include "pgoloop/report/time_shares.hpp"

#include <fmt/core.h>

#include "pgoloop/support/sorting.hpp"

namespace pgoloop::report {
namespace {

using collect::CodeKind;
using collect::TimeShares;

std::vector<CodeKind> largest_first(const TimeShares& time) {
  std::vector<CodeKind> kinds;
  for (std::size_t kind = 0; kind < collect::code_kinds; ++kind) kinds.push_back(static_cast<CodeKind>(kind));
  stable_sort_by(kinds, std::greater<>(), [&](CodeKind kind) { return time[kind]; });
  return kinds;
}

std::string remedy_for(CodeKind kind, const TimeShares& time, const RuntimeSettings& settings) {
  switch (kind) {
    case CodeKind::Own:
      return "'pgoloop tune' searches for settings that make it faster.";
    case CodeKind::Allocator:
      if (settings.allocator != Allocator::System)
        return "It has been replaced already, so what is left is to allocate less.";
      return R"(Try allocator = "mimalloc" under [runtime], or 'pgoloop tune --allow runtime'.)";
    case CodeKind::CRuntime:
      return "That is mostly copying, comparing and formatting, which no setting speeds up; perf shows who "
             "calls it.";
    case CodeKind::CxxRuntime:
      return "static_cxx = true under [runtime] makes each call of it cheaper.";
    case CodeKind::OtherLibraries:
      return fmt::format("The busiest is {}; built as a part of the project, it would get the profile too.",
                         printable(time.busiest_library));
    case CodeKind::Loader:
      return "static_cxx and direct_binding under [runtime] leave it fewer symbols to look up.";
    case CodeKind::Kernel:
      return "That is system calls and page faults; another allocator under [runtime] may cause fewer.";
  }
  return "";
}

}  // namespace

std::string label_of(CodeKind kind) {
  static const Strings labels = {"its own code",    "the allocator",      "the C runtime", "the C++ runtime",
                                 "other libraries", "the dynamic loader", "the kernel"};
  return labels.at(static_cast<std::size_t>(kind));
}

Strings advice_on(const TimeShares& time, const RuntimeSettings& settings) {
  constexpr double worth_a_word = 0.05;
  Strings advice;
  for (const CodeKind kind : largest_first(time)) {
    if (time[kind] < worth_a_word) break;
    advice.push_back(fmt::format("{:.0f}% is in {}. {}", 100 * time[kind], label_of(kind),
                                 remedy_for(kind, time, settings)));
    if (kind != CodeKind::Own) break;
  }
  return advice;
}

std::string time_shares_text(const TimeShares& time, const RuntimeSettings& settings) {
  std::vector<Strings> rows;
  for (const CodeKind kind : largest_first(time))
    rows.push_back({label_of(kind), fmt::format("{:5.1f}%", 100 * time[kind])});
  std::string text = fmt::format("Where its time goes, by {}, with {} of memory at most:\n{}",
                                 counted(time.samples, "sample"), format_bytes(time.peak_memory_bytes),
                                 format_table(rows, "  "));
  for (const std::string& line : advice_on(time, settings)) text += "  " + line + "\n";
  return text;
}

}  // namespace pgoloop::report
