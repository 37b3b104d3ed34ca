#include "pgoloop/cli/commands.hpp"
#include "pgoloop/engine/stage_log.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/site/pages.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/workflows/comparison.hpp"

namespace pgoloop::cli {
namespace {

void add_progress(const store::Store& store, const store::Generation& generation, Outcome& outcome) {
  if (generation.status != store::GenerationStatus::Running || generation.stages.empty()) return;
  const store::StageUse& current = generation.stages.back();
  const std::string line = engine::progress_of(store, current.stage);
  outcome.document.add({{"progress", Document{{"stage", current.name}, {"message", line}}}});
  outcome.text += "Now: " + printable(current.name) + "  " + line + "\n";
}

void add_commands_that_ran(const store::Store& store, const store::Generation& generation, Outcome& outcome) {
  std::vector<Document> commands;
  outcome.text += "Commands:\n";
  for (const store::StageUse& use : generation.stages) {
    for (const store::CommandRow& row : commands_of(store, use.stage)) {
      commands.push_back({{"stage", use.name},
                          {"kind", row.kind},
                          {"directory", row.directory},
                          {"argv", row.argv},
                          {"reused", row.reused}});
      outcome.text += "  " + use.name + ": " +
                      printable("cd " + shell_quote(row.directory) + " && " + shell_join(row.argv)) + "\n";
    }
  }
  outcome.document.add({{"commands", commands}});
}

}  // namespace

void add_show(Command& root) {
  struct Arguments {
    std::string generation = "latest";
    bool commands = false;
    bool time = false;
    std::optional<std::string> html;
    config::Overrides overrides;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("show", "Show a generation", "pgoloop show previous --commands");
  command.positional("GEN", arguments->generation, generation_help);
  command.flag("--commands", arguments->commands, "Also every compile, link and workload as it really ran");
  command.flag("--time", arguments->time,
               "Run the benchmark, or else the workloads, to see where the time goes");
  command.option("--bench", "CMD", arguments->overrides.bench_command,
                 "For --time: a shell command in place of [bench]");
  command.option("--html", "FILE", arguments->html,
                 "Also write a self-contained page, with its logs, coverage and inlines");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->html) require_output_file(*arguments->html);
    const store::Store store(globals.store, store::Purpose::Read);
    store::Generation generation = load_generation(store, arguments->generation);
    if (arguments->time || arguments->overrides.bench_command) {
      workflows::Comparer comparer(globals, arguments->overrides, report::Progress());
      generation.products.report.time = comparer.time_shares(comparer.generation(generation.id));
    }
    if (arguments->html)
      replace_file(*arguments->html, site::generation_page({globals, site::Medium::File}, store, generation));
    Outcome outcome{report::generation_json(generation, globals.store),
                    report::generation_details(generation, globals.store)};
    add_progress(store, generation, outcome);
    if (arguments->commands) add_commands_that_ran(store, generation, outcome);
    return outcome;
  });
}

}  // namespace pgoloop::cli
