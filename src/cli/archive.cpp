// export and import.
#include <fmt/core.h>

#include "outcome.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/workflows/generation_archive.hpp"

namespace pgoloop::cli {

void add_archive(Command& root) {
  struct Arguments {
    std::string generation = "latest";
    std::string file;
    std::optional<std::string> label;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command out = root.subcommand("export", "Write a generation as one archive",
                                "pgoloop export release -o release.tar.gz");
  out.positional("GEN", arguments->generation, generation_help);
  out.required("-o,--output", arguments->file, "The file to write");
  out.on_run([arguments](const Globals& globals) {
    const auto id =
        number(workflows::export_generation(globals.store, arguments->generation, arguments->file));
    return Outcome{{{"generation", id}, {"file", fs::absolute(arguments->file)}},
                   fmt::format("Wrote generation {} to {}.\n", id, arguments->file)};
  });

  Command in = root.subcommand("import", "Add an exported generation to this store",
                               "pgoloop import release.tar.gz --label release");
  in.required("FILE", arguments->file, "From 'pgoloop export'");
  in.option("--label", "NAME", arguments->label, "Name the generation");
  in.on_run([arguments](const Globals& globals) {
    return outcome_of(
        workflows::import_generation(globals, arguments->file, arguments->label, report::Progress()),
        globals);
  });
}

}  // namespace pgoloop::cli
