#include "pgoloop/workflows/doctor.hpp"

#include "pgoloop/cli/commands.hpp"

namespace pgoloop::cli {

void add_doctor(Command& root) {
  const auto clang = std::make_shared<std::optional<std::string>>();
  Command command = root.subcommand("doctor", "Show what works on this machine, and how to fix the rest",
                                    "pgoloop doctor --clang clang-19");
  command.option("--clang", "PROGRAM", *clang, "Check this compiler instead of the configured one");
  command.on_run([clang](const Globals& globals) {
    const std::vector<workflows::Diagnosis> checks = workflows::diagnose(globals, *clang);
    Outcome outcome{{{"checks", checks}}};
    std::vector<Strings> rows;
    for (const workflows::Diagnosis& found : checks) {
      rows.push_back({name_of(found.health), found.name, replace_all(found.detail, "\n", " ")});
      if (!found.fix.empty()) rows.push_back({"", "", "fix: " + found.fix});
      if (found.health == workflows::Health::Broken && !outcome.error)
        outcome.error = bad_input(found.detail, found.fix);
    }
    outcome.text = format_table(rows);
    return outcome;
  });
}

}  // namespace pgoloop::cli
