#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/generation.hpp"

namespace pgoloop::cli {
namespace {

Outcome list(const Globals& globals, std::int64_t wanted) {
  std::vector<store::Generation> generations;
  bool more = false;
  if (store::Store::exists(globals.store)) {
    const store::Store store(globals.store, store::Purpose::Read);
    std::vector<GenerationId> ids = recent_generations(store, wanted + 1);
    more = std::ssize(ids) > wanted;
    if (more) ids.pop_back();
    for (const GenerationId id : ids) generations.push_back(load_generation(store, id));
  }
  std::vector<Document> documents;
  for (const store::Generation& generation : generations)
    documents.push_back(report::generation_json(generation, globals.store));
  Outcome outcome{{{"generations", documents}, {"more", more}},
                  "No generations yet. Start with 'pgoloop run'.\n"};
  if (!generations.empty()) outcome.text = format_table(report::generation_rows(generations));
  if (more) outcome.text += "Older ones: pgoloop list --all\n";
  return outcome;
}

}  // namespace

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
    return list(globals, arguments->all ? INT64_MAX - 1 : arguments->limit);
  });
}

}  // namespace pgoloop::cli
