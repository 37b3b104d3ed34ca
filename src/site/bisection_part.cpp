#include "parts.hpp"
#include "pgoloop/report/bisection.hpp"

namespace pgoloop::site {
namespace {

// A bisection knows its sides by words such as "generation 7".
std::optional<GenerationId> generation_in(const std::string& name) {
  const Strings words = split(name, ' ');
  if (words.size() < 2 || words.front() != "generation") return std::nullopt;
  return GenerationId(std::strtoll(words[1].c_str(), nullptr, 10));
}

Cell side(const std::string& name, const Links& links) {
  const std::optional<GenerationId> generation = generation_in(name);
  return {name, generation ? links.generation(*generation) : ""};
}

}  // namespace

Document bisection_part(const Bisection& bisection, const store::JobRecord& job, const Links& links) {
  const std::optional<GenerationId> bad = generation_in(bisection.bad);
  std::vector<Document> culprits;
  for (const Culprit& culprit : bisection.culprits) {
    const std::optional<CulpritCall>& call = culprit.call;
    std::optional<Cell> where;
    if (call) where = place(call->file, call->line, bad ? links.source(*bad, call->file, call->line) : "");
    culprits.push_back({{"kind", culprit.kind},
                        {"name", printable(culprit.name)},
                        {"detail", culprit.detail},
                        {"cause", culprit.cause},
                        {"place", where},
                        {"source", call ? call->source_line : std::nullopt}});
  }
  Table tries("Tries", {"Try", "What was built", "Verdict", "Against GOOD", "Time to build"});
  for (const Try& each : bisection.history)
    tries.add({count(tries.size() + 1), each.what, status(name_of(each.verdict)),
               each.speed ? gain(each.speed) : Cell(each.detail), seconds(each.build_seconds)});
  // The page is replaced while the job runs, which would reset the table's own paging.
  if (!job.finished_at) tries.is_one_page();
  const bool was_stopped = job.finished_at && bisection.status == BisectionStatus::Running;
  return {{"good", side(bisection.good, links)},
          {"bad", side(bisection.bad, links)},
          {"status", status(was_stopped ? job.state : name_of(bisection.status))},
          {"speed", gain(bisection.speed).text},
          {"findings", bisection.findings},
          {"culprits", culprits},
          {"fix", bisection.fix ? report::fix_lines(*bisection.fix) : ""},
          {"git_bisect", bisection.git_bisect},
          {"bug_report", bisection.bug_report},
          {"tries", tries}};
}

}  // namespace pgoloop::site
