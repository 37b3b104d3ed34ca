#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/generation.hpp"

namespace pgoloop::cli {

void add_list(Command& root) {
  struct Arguments {
    int limit = 50;
    bool all = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("list", "List generations, newest first", "pgoloop list --limit 5");
  command.option("-n,--limit", "N", arguments->limit, "At most this many (default: 50)");
  command.flag("--all", arguments->all, "Every generation");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->limit < 1) throw bad_input("--limit must be at least 1", "use --all for every generation");
    Outcome outcome{{{"generations", Json::array()}, {"more", false}},
                    "No generations yet. Start with 'pgoloop run'.\n"};
    if (!store::Store::exists(globals.store)) return outcome;
    const store::Store store(globals.store, store::IfMissing::Fail);
    const std::int64_t wanted = arguments->all ? INT64_MAX - 1 : arguments->limit;
    std::vector<store::Generation> generations;
    for (const store::GenerationId id : recent_generations(store, wanted + 1)) {
      if (std::ssize(generations) == wanted) {
        outcome.document["more"] = true;
        break;
      }
      outcome.document["generations"].push_back(
          report::generation_json(generations.emplace_back(load_generation(store, id)), globals.store));
    }
    if (!generations.empty()) outcome.text = format_table(report::generation_rows(generations));
    if (outcome.document["more"].get<bool>()) outcome.text += "Older ones: pgoloop list --all\n";
    return outcome;
  });
}

}  // namespace pgoloop::cli
