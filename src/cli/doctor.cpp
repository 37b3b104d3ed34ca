#include "pgoloop/driver/doctor.hpp"

#include <array>

#include "pgoloop/cli/commands.hpp"

namespace pgoloop::cli {

void add_doctor(Command& root) {
  const auto clang = std::make_shared<std::optional<std::string>>();
  Command command = root.subcommand("doctor", "Show what works on this machine, and how to fix the rest",
                                    "pgoloop doctor --clang clang-19");
  command.option("--clang", "PROGRAM", *clang, "Check this compiler instead of the configured one");
  command.on_run([clang](const Globals& globals) {
    Outcome outcome{{{"checks", Json::array()}}};
    std::vector<Strings> rows;
    for (const driver::Diagnosis& found : driver::diagnose(globals.project, globals.store, *clang)) {
      const char* status = std::array{"ok", "missing", "broken"}.at(static_cast<std::size_t>(found.health));
      outcome.document["checks"].push_back(
          {{"name", found.name}, {"status", status}, {"detail", found.detail}, {"hint", found.fix}});
      rows.push_back({status, found.name, replace_all(found.detail, "\n", " ")});
      if (!found.fix.empty()) rows.push_back({"", "", "fix: " + found.fix});
      if (found.health == driver::Health::Broken && !outcome.error)
        outcome.error = bad_input(found.detail, found.fix);
    }
    outcome.text = format_table(rows);
    return outcome;
  });
}

}  // namespace pgoloop::cli
