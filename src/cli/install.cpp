#include "pgoloop/workflows/install.hpp"

#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"

namespace pgoloop::cli {

void add_install(Command& root) {
  struct Arguments {
    workflows::InstallRequest request{.generation = "latest"};
    std::string destination;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand(
      "install", "Run the project's own install step on a generation",
      "pgoloop install release --destdir staging\npgoloop install --destdir staging -- PREFIX=/usr");
  command.positional("GEN", arguments->request.generation, generation_help);
  command.option("--destdir", "DIR", arguments->destination, "The root to install under; / for this machine");
  command.wrapped_command(arguments->request.arguments, "After --: more arguments for the install step");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->destination.empty())
      throw bad_input("'install' needs --destdir", "name a directory, or / for this machine");
    arguments->request.destination = fs::absolute(arguments->destination);
    arguments->request.warn = [](const std::string& warning) { say("note: " + warning); };
    const workflows::Installed installed = install_generation(globals, arguments->request);
    std::string text =
        fmt::format("Installed {} of generation {} under {}.\n", counted(installed.files.size(), "file"),
                    number(installed.generation), arguments->destination);
    for (const std::string& file : installed.optimized) text += "  optimized: " + printable(file) + "\n";
    for (const std::string& note : installed.notes) text += "note: " + printable(note) + "\n";
    return Outcome{{{"generation", installed.generation},
                    {"destdir", arguments->request.destination},
                    {"files", installed.files},
                    {"optimized", installed.optimized},
                    {"notes", installed.notes}},
                   text};
  });
}

}  // namespace pgoloop::cli
