#include "replay_report.hpp"

#include <fmt/core.h>

namespace pgoloop::pipeline {
namespace {

// Of each status.
constexpr std::size_t max_listed = 100;
constexpr std::size_t max_noted = 3;

}  // namespace

ReplayReport report_on(const inlining::Replay& replay, const std::string& source, int builds) {
  ReplayReport report{.source = source, .builds = builds};
  std::map<std::string, std::size_t> counts;
  const auto add = [&](const std::string& status, const inlining::ReplayLine& line, const std::string& why) {
    ++counts[status];
    if (status == "applied" || counts[status] > max_listed) return;
    ReplayProblem problem{.status = status, .text = format_line(line), .why = why};
    if (line.number > 0) problem.line = line.number;
    report.problems.push_back(problem);
  };
  for (const inlining::LineResult& result : replay.results())
    add(name_of(result.status), result.line, result.why);
  for (const inlining::ReplayLine& line : replay.unlisted()) {
    const bool is_early = line.inliner == Inliner::Early;
    add("unlisted", line,
        is_early ? "the profile was counted after this inlining; a negative line stops it"
                 : "another line has the same key");
  }
  report.applied = counts["applied"];
  report.unmatched = counts["unmatched"];
  report.overridden = counts["overridden"];
  report.broken = counts["broken"];
  report.unlisted = counts["unlisted"];
  return report;
}

Strings notes_on(const ReplayReport& report) {
  Strings notes;
  std::map<std::string, std::size_t> seen;
  for (const ReplayProblem& problem : report.problems) {
    ++seen[problem.status];
    if (seen[problem.status] > max_noted) continue;
    const std::string place = problem.line ? fmt::format(" at line {}", *problem.line) : "";
    notes.push_back(
        fmt::format("replay {}{}: {} ({})", problem.status, place, printable(problem.text), problem.why));
  }
  notes.push_back(fmt::format("replay: {} applied, {} unmatched, {} overridden, {} broken, {} unlisted",
                              report.applied, report.unmatched, report.overridden, report.broken,
                              report.unlisted));
  return notes;
}

}  // namespace pgoloop::pipeline
