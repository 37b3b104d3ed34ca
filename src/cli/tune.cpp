#include "pgoloop/tune/tune.hpp"

#include <fmt/core.h>

#include "option_flags.hpp"
#include "outcome.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/report/progress.hpp"

namespace pgoloop::cli {
namespace {

struct Arguments {
  tune::TuneRequest request;
  std::string budget = "15m";
  std::string output = request.recipe_file;
  std::optional<std::string> max_size;
};

std::string ranking(const Json& report) {
  std::vector<Strings> rows = {{"CANDIDATE", "OUTCOME", "OVER INSTR", "ITS LAST STEP", "CODE", "GEN", ""}};
  for (const Json& each : report.at("candidates")) {
    const std::string why = each.at("why");
    rows.push_back(
        {each.at("name"), each.at("outcome"),
         each.at("estimate").is_null() ? "-" : fmt::format("{:.3f}x", each.at("estimate").get<double>()),
         report::ratio_text(each.at("speed")),
         each.at("code_bytes").is_null() ? "-" : format_bytes(each.at("code_bytes")),
         each.at("generation").is_null() ? "-" : to_text(each.at("generation")),
         why.substr(0, why.find('\n'))});
  }
  const std::string verdict =
      report.at("winner") == "instr"
          ? "Nothing was clearly faster than instr."
          : fmt::format("Measured afresh, {} is faster than instr: {}.",
                        report.at("winner").get<std::string>(), report::ratio_text(report.at("speed")));
  return fmt::format("{}{}\nTo use it: pgoloop run --recipe {}\n", format_table(rows), verdict,
                     shell_quote(display_path(report.at("recipe_file").get<std::string>())));
}

Outcome run(Arguments& arguments, const Globals& globals) {
  tune::TuneRequest& request = arguments.request;
  request.budget_seconds = seconds_in("--budget", arguments.budget);
  request.recipe_file = arguments.output;
  if (arguments.max_size) request.max_code_bytes = bytes_in("--max-size", *arguments.max_size);
  const tune::Tuned tuned = tune::tune(globals.project, globals.store, request, report::Progress());
  Outcome outcome = outcome_of(tuned.winner, globals);
  if (tuned.report.is_null()) return outcome;
  outcome.document["tune"] = tuned.report;
  outcome.text.insert(0, ranking(tuned.report));
  return outcome;
}

}  // namespace

void add_tune(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  tune::TuneRequest& request = arguments->request;
  Command command = root.subcommand(
      "tune", "Search recipes and settings for the fastest binary",
      "pgoloop tune --bench '\"$PGOLOOP_BUILD/app\" data/other.txt' --budget 30m --max-size-growth 0.25");
  declare_bench(command, request.overrides);
  command.option("--train", "CMD", request.overrides.train,
                 "A shell command to train on, in place of [[train]]; repeatable");
  command.option("--budget", "TIME", arguments->budget, "For the whole search (default: 15m)");
  command.option("--min-gain", "SHARE", request.min_gain,
                 "That the winner must show over instr (default: 0.01)");
  command.option("--max-size-growth", "SHARE", request.max_size_growth, "Of code, over instr's: 0.25 is 25%");
  command.option("--max-size", "SIZE", arguments->max_size, "Of code, as in 5MB");
  command.option("--step", "NAME", request.steps, "Try only this step; repeatable");
  command.option("-o,--output", "FILE", arguments->output, "The winning recipe (default: tuned.toml)");
  command.option("--label", "NAME", request.label, "Name the winning generation");
  command.on_run([arguments](const Globals& globals) { return run(*arguments, globals); });
}

}  // namespace pgoloop::cli
