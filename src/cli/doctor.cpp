#include "pgoloop/workflows/doctor.hpp"

#include <ranges>

#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/store/store.hpp"
#include "pgoloop/workflows/store_check.hpp"

namespace pgoloop::cli {
namespace {

struct DoctorArguments {
  std::optional<std::string> clang;
  std::optional<std::string> store;
  bool set_aside = false;
};

Outcome check_machine(const Workspace& workspace, const std::optional<std::string>& clang) {
  const std::vector<workflows::Diagnosis> checks = workflows::diagnose(workspace, clang);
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
}

std::string generations_named(const std::vector<GenerationId>& generations) {
  Strings numbers;
  for (const GenerationId generation : generations) numbers.push_back(std::to_string(number(generation)));
  return (numbers.size() == 1 ? "generation " : "generations ") + join(numbers, ", ");
}

std::string describe(const workflows::StoreCheck& check) {
  constexpr std::size_t max_listed = 50;
  if (check.damage.empty())
    return fmt::format("The database and {} are intact.\n", counted(check.files, "file"));
  std::string text;
  for (const workflows::DamagedFile& file : check.damage | std::views::take(max_listed)) {
    text += printable(file.path.string()) + " " + file.fault;
    if (!file.generations.empty()) text += "; this affects " + generations_named(file.generations);
    if (file.uploads > 0) text += "; it held " + counted(file.uploads, "upload");
    text += "\n";
  }
  if (check.damage.size() > max_listed)
    text += fmt::format("--json lists {} more.\n", check.damage.size() - max_listed);
  if (!check.lost.empty()) {
    text += fmt::format("The profile or a program of {} is lost{}.\n", generations_named(check.lost),
                        check.set_aside_in ? ", which now counts as a failure" : "");
  }
  if (check.set_aside_in)
    text += fmt::format("The damage is now in {}.\n", display_path(*check.set_aside_in));
  return text;
}

void add_store_check(const fs::path& root, bool set_aside, Outcome& outcome) {
  using workflows::IfDamaged;
  const workflows::StoreCheck check = check_store(root, set_aside ? IfDamaged::SetAside : IfDamaged::Report,
                                                  [] { say("note: waiting for running jobs to end"); });
  outcome.document.add({{"store", check}});
  outcome.text += describe(check);
  if (check.damage.empty() || set_aside) return;
  outcome.error = bad_input("the store has " + counted(check.damage.size(), "damaged file"),
                            "restore them from a backup, or add --set-aside, which deletes nothing");
}

Outcome examine(const DoctorArguments& arguments, Workspace workspace) {
  if (!arguments.store && !arguments.set_aside) return check_machine(workspace, arguments.clang);
  // The global option of this name may stand after the command too, and then asks about the machine as well.
  const bool names_store = arguments.store && !arguments.store->empty();
  if (names_store) workspace.store = store_at(workspace.project, *arguments.store);
  const bool checks_machine = (names_store || arguments.clang) && !arguments.set_aside;
  Outcome outcome = checks_machine ? check_machine(workspace, arguments.clang) : Outcome();
  if (!checks_machine || store::Store::exists(workspace.store))
    add_store_check(workspace.store, arguments.set_aside, outcome);
  return outcome;
}

}  // namespace

void add_doctor(Command& root) {
  const auto arguments = std::make_shared<DoctorArguments>();
  Command command = root.subcommand("doctor", "Show what works on this machine, and how to fix the rest",
                                    "pgoloop doctor --clang clang-19\npgoloop doctor --store");
  command.option("--clang", "PROGRAM", arguments->clang, "Check this compiler instead of the configured one");
  command.flag("--store", "DIR", arguments->store, "Check every file of the store against its hash");
  command.flag("--set-aside", arguments->set_aside, "Move the store's damaged files to damaged/ in it");
  command.on_run([arguments](const Globals& globals) { return examine(*arguments, globals); });
}

}  // namespace pgoloop::cli
