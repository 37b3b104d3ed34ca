#include "bisect.hpp"

#include "hand_over.hpp"
#include "option_flags.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/bisection.hpp"
#include "pgoloop/report/progress.hpp"

namespace pgoloop::cli {
namespace {

struct Arguments {
  workflows::BisectRequest request;
  std::string budget = "1h";
  std::string folder = request.folder;
  Placement placement;
};

Strings judge_flags_of(const workflows::BisectRequest& request) {
  Strings flags;
  if (request.test) append(flags, {"--test", *request.test});
  if (request.overrides.bench_command) append(flags, {"--bench", *request.overrides.bench_command});
  if (request.overrides.bench_metric) append(flags, {"--metric", *request.overrides.bench_metric});
  for (const std::string& assignment : request.overrides.assignments) append(flags, {"--set", assignment});
  if (request.least_share != workflows::BisectRequest().least_share)
    append(flags, {"--min-share", Document::of(request.least_share).text()});
  return flags;
}

// git takes any other failure for a bad commit, so those get the status that stops it.
Outcome step_for_git(const workflows::BisectRequest& request, const Globals& globals) {
  constexpr int cannot_be_tested = 125;
  constexpr auto stop = ExitStatus::Terminated;
  try {
    const workflows::Bisected bisected = workflows::bisect(globals, request, bisection_progress());
    if (bisected.error) throw Error(*bisected.error);
    const TryVerdict verdict = bisected.bisection.history.back().verdict;
    Outcome outcome{{{"verdict", verdict}}, name_of(verdict) + "\n"};
    if (verdict != TryVerdict::Good) outcome.exit_status = verdict == TryVerdict::Bad ? 1 : cannot_be_tested;
    return outcome;
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    throw Error(stop, error.what(), error.hint());
  }
}

Outcome run(Arguments& arguments, const Globals& globals) {
  workflows::BisectRequest& request = arguments.request;
  request.budget_seconds = seconds_in("--budget", arguments.budget);
  request.folder = arguments.folder;
  request.judge_flags = judge_flags_of(request);
  if (globals.job) request.claimed = JobId(*globals.job);
  if (request.only_checkout) return step_for_git(request, globals);
  if (auto outcome = hand_over(globals, arguments.placement, request.overrides)) return *outcome;
  return outcome_of(workflows::bisect(globals, request, bisection_progress()));
}

}  // namespace

workflows::Observer bisection_progress() {
  return [progress = report::Progress()](const store::Event& event) mutable {
    const bool is_waiting = event.message.starts_with("waiting for");
    if (event.stage.starts_with(workflows::try_stage) || event.kind == store::EventKind::Progress ||
        is_waiting)
      progress(event);
  };
}

Outcome outcome_of(const workflows::Bisected& bisected) {
  Outcome outcome{Document::of(bisected.bisection), "", bisected.error};
  outcome.document.add({{"job", bisected.job}});
  if (!bisected.bisection.culprits.empty()) outcome.text = report::bisection_text(bisected.bisection);
  return outcome;
}

void add_bisect(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  workflows::BisectRequest& request = arguments->request;
  Command command =
      root.subcommand("bisect", "Find the change that made a build slower or wrong",
                      "pgoloop bisect release latest\n"
                      "pgoloop bisect reference latest --test '\"$PGOLOOP_BUILD/app\" --self-test'");
  command.required("GOOD", request.good, "A generation, or 'reference' for BAD's reference build");
  command.required("BAD", request.bad, "The generation that is slower or wrong");
  declare_bench(command, request.overrides);
  command.option("--test", "CMD", request.test,
                 "A shell command that fails on a bad build, in place of a benchmark");
  command.option("--min-share", "SHARE", request.least_share,
                 "Of the slowdown, that a cause must have (default: 0.25)");
  command.option("--budget", "TIME", arguments->budget, "No try starts after this long (default: 1h)");
  command.option("-o,--output", "FOLDER", arguments->folder,
                 "For the fix and a bug report (default: pgoloop-bisect)");
  command.flag("--restart", request.restart, "Forget the tries of an unfinished bisection");
  command.flag("--checkout", request.only_checkout,
               "Only judge the present source, and exit as 'git bisect run' wants");
  declare_placement(command, arguments->placement);
  command.on_run([arguments](const Globals& globals) { return run(*arguments, globals); });
}

}  // namespace pgoloop::cli
