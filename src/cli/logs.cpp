#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::cli {
namespace {

constexpr std::size_t max_json_log_bytes = 1 << 20;

GenerationId chosen_generation(const store::Store& store, const std::string& name) {
  // Unlike "latest", the default includes a run that has just failed: its log is the one wanted.
  const auto newest = name.empty() ? recent_generations(store, 1) : std::vector<GenerationId>();
  return newest.empty() ? resolve_generation(store, name.empty() ? "latest" : name) : newest.front();
}

}  // namespace

void add_logs(Command& root) {
  struct Arguments {
    std::string generation;
    std::optional<std::string> stage;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("logs", "Print what a generation's builds and workloads printed",
                                    "pgoloop logs 7 --stage train");
  command.positional("GEN", arguments->generation,
                     "A number, a label, latest or previous (default: the newest, failed or not)");
  command.option("--stage", "NAME", arguments->stage, "Only this stage");
  command.on_run([arguments](const Globals& globals) {
    const store::Store store(globals.store, store::Purpose::Read);
    const store::Generation generation =
        load_generation(store, chosen_generation(store, arguments->generation));
    Strings names;
    for (const store::StageUse& use : generation.stages) names.push_back(use.name);
    if (arguments->stage && std::ranges::count(names, *arguments->stage) == 0) {
      throw bad_input(
          fmt::format("generation {} has no stage '{}'", number(generation.id), printable(*arguments->stage)),
          suggest(*arguments->stage, names));
    }
    std::vector<Document> logs;
    for (const store::StageUse& use : generation.stages) {
      const fs::path log = store.stage_log(use.stage);
      if (arguments->stage.value_or(use.name) != use.name || !fs::exists(log)) continue;
      if (globals.json) {
        logs.push_back({{"stage", use.name},
                        {"path", log},
                        {"text", read_tail(log, max_json_log_bytes)},
                        {"truncated", fs::file_size(log) > max_json_log_bytes}});
      } else if (!fs::is_empty(log)) {
        // Streamed, since a workload may have printed gigabytes.
        const auto print = [](std::string_view text) { write_all(STDOUT_FILENO, text, "standard output"); };
        if (!arguments->stage) print(fmt::format("==> {} <==\n", use.name));
        for_each_block(log, print);
      }
    }
    return Outcome{{{"generation", generation.id}, {"logs", logs}}};
  });
}

}  // namespace pgoloop::cli
