#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::cli {

void add_label(Command& root) {
  struct Arguments {
    std::string name;
    std::string generation = "latest";
    bool remove = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("label", "Name a generation; the name moves if it was in use",
                                    "pgoloop label release 7");
  command.required("NAME", arguments->name, "The label");
  command.positional("GEN", arguments->generation, generation_help);
  command.flag("--delete", arguments->remove, "Remove the label");
  command.on_run([arguments](const Globals& globals) {
    store::Store store(globals.store, store::Purpose::Change);
    const FileLock in_use = store.lock(LockMode::Shared);
    const std::string& name = arguments->name;
    if (arguments->remove) {
      const auto had = number(remove_label(store, name));
      return Outcome{{{"label", name}, {"generation", Document::null()}, {"previous", had}},
                     fmt::format("Removed the label {} from generation {}.\n", name, had)};
    }
    const GenerationId generation = resolve_generation(store, arguments->generation);
    const auto before = set_label(store, name, generation);
    return Outcome{
        {{"label", name}, {"generation", number(generation)}, {"previous", before}},
        fmt::format("{} is now generation {}{}.\n", name, number(generation),
                    before && before != generation ? fmt::format(" (it was {})", number(*before)) : "")};
  });
}

}  // namespace pgoloop::cli
