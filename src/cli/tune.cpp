#include "pgoloop/workflows/tune.hpp"

#include "option_flags.hpp"
#include "outcome.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/report/tuning.hpp"

namespace pgoloop::cli {
namespace {

struct Arguments {
  workflows::TuneRequest request;
  std::string budget = "15m";
  std::string output = request.recipe_file;
  std::optional<std::string> max_size;
  Strings allowed;
};

Outcome run(Arguments& arguments, const Globals& globals) {
  workflows::TuneRequest& request = arguments.request;
  request.rules.budget_seconds = seconds_in("--budget", arguments.budget);
  request.recipe_file = arguments.output;
  if (arguments.max_size) request.rules.max_code_bytes = bytes_in("--max-size", *arguments.max_size);
  for (const std::string& kind : arguments.allowed) index_of(kind, {"runtime"}, "kind of step");
  request.rules.allows_runtime = !arguments.allowed.empty();
  const workflows::Tuned tuned = workflows::tune(globals, request, report::Progress());
  Outcome outcome = outcome_of(tuned.winner, globals);
  if (!tuned.report) return outcome;
  outcome.document.add({{"tune", tuned.report}});
  outcome.text.insert(0, report::tuning_text(*tuned.report));
  return outcome;
}

}  // namespace

void add_tune(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  workflows::TuneRequest& request = arguments->request;
  Command command = root.subcommand(
      "tune", "Search recipes and settings for the fastest binary",
      "pgoloop tune --bench '\"$PGOLOOP_BUILD/app\" data/other.txt' --budget 30m --max-size-growth 0.25");
  declare_bench(command, request.overrides);
  command.option("--train", "CMD", request.overrides.train,
                 "A shell command to train on, in place of [[train]]; repeatable");
  command.option("--budget", "TIME", arguments->budget, "For the whole search (default: 15m)");
  command.option("--min-gain", "SHARE", request.rules.min_gain,
                 "That the winner must show over instr (default: 0.01)");
  command.option("--max-size-growth", "SHARE", request.rules.max_size_growth,
                 "Of code, over instr's: 0.25 is 25%");
  command.option("--max-size", "SIZE", arguments->max_size, "Of code, as in 5MB");
  command.option("--step", "NAME", request.rules.steps, "Try only this step; repeatable");
  command.option("--allow", "KIND", arguments->allowed,
                 "'runtime': also try the steps that change what is shipped");
  command.option("--confirm", "CMD", request.confirm_command,
                 "Another workload, on which the winner must gain too");
  command.option("-o,--output", "FILE", arguments->output, "The winning recipe (default: tuned.toml)");
  command.option("--label", "NAME", request.label, "Name the winning generation");
  command.on_run([arguments](const Globals& globals) { return run(*arguments, globals); });
}

}  // namespace pgoloop::cli
