#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/store/cleanup.hpp"

namespace pgoloop::cli {
namespace {

struct Arguments {
  int keep = store::Retention().keep;
  std::optional<std::string> older_than;
  bool dry_run = false;
};

store::Retention retention_from(const Arguments& arguments) {
  if (arguments.keep < 0)
    throw bad_input("--keep cannot be negative", "use 0 to keep only labelled generations");
  const auto age = arguments.older_than ? parse_seconds(*arguments.older_than) : std::nullopt;
  if (arguments.older_than && !age) {
    throw bad_input(fmt::format("--older-than: '{}' is not a duration", printable(*arguments.older_than)),
                    "write, for example, 12h or 30d");
  }
  return {arguments.keep, age};
}

Outcome collect_garbage(const Arguments& arguments, const Globals& globals) {
  const store::Retention retention = retention_from(arguments);
  Strings names;
  Json removed = Json::array();
  std::uint64_t freed = 0;
  if (store::Store::exists(globals.store)) {
    store::Store store(globals.store, store::IfMissing::Fail);
    const FileLock alone = store.lock(arguments.dry_run ? LockMode::Shared : LockMode::Exclusive,
                                      [] { fmt::print(stderr, "note: waiting for running jobs to end\n"); });
    const std::vector<store::GenerationId> expired = expired_generations(store, retention);
    if (!arguments.dry_run) freed = remove_generations(store, expired);
    for (const store::GenerationId generation : expired) {
      removed.push_back(number(generation));
      names.push_back(std::to_string(number(generation)));
    }
  }
  const std::string which =
      counted(names.size(), "generation") + (names.empty() ? "" : " (" + join(names, ", ") + ")");
  return {{{"removed", removed}, {"freed_bytes", freed}, {"dry_run", arguments.dry_run}},
          arguments.dry_run ? fmt::format("Would remove {}.\n", which)
                            : fmt::format("Removed {} and freed {}.\n", which, format_bytes(freed))};
}

}  // namespace

void add_gc(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("gc", "Remove old generations, but never a labelled one",
                                    "pgoloop gc --keep 2 --older-than 30d");
  command.option("--keep", "N", arguments->keep,
                 "Keep this many of the latest successful generations (default: 5)");
  command.option("--older-than", "AGE", arguments->older_than, "Also keep all that are younger than this");
  command.flag("--dry-run", arguments->dry_run, "Only say what would be removed");
  command.on_run([arguments](const Globals& globals) { return collect_garbage(*arguments, globals); });
}

}  // namespace pgoloop::cli
