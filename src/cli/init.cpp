#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/config/config.hpp"

namespace pgoloop::cli {

void add_init(Command& root) {
  struct Arguments {
    Strings train;
    bool force = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("init", "Write a commented pgoloop.toml",
                                    "pgoloop init --train '\"$PGOLOOP_BUILD/app\" data/typical.txt'");
  command.option("--train", "CMD", arguments->train, "A workload to write into it; repeatable");
  command.flag("--force", arguments->force, "Replace the file if it exists");
  command.on_run([arguments](const Globals& globals) {
    const fs::path file = globals.project / config::file_name;
    if (fs::exists(file) && !arguments->force)
      throw bad_input(display_path(file) + " exists already", "edit it, or replace it with --force");
    const auto system = buildsys::detect_system(globals.project);
    replace_file(file, config::starter_file(system, arguments->train));
    return Outcome{{{"file", file}, {"system", system}},
                   "Wrote " + display_path(file) + ". Next: " +
                       (arguments->train.empty() ? "fill in [[train]], then " : "") + "pgoloop run\n"};
  });
}

}  // namespace pgoloop::cli
