#include <fmt/core.h>

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/config/config.hpp"
#include "pgoloop/store/cleanup.hpp"

namespace pgoloop::cli {
namespace {

struct Arguments {
  std::optional<int> keep;
  std::optional<std::string> older_than;
  std::optional<std::string> max_size;
  bool dry_run = false;
  bool cache = false;
};

store::Retention retention_from(const Arguments& arguments, store::Retention retention) {
  retention.keep = arguments.keep.value_or(retention.keep);
  if (retention.keep < 0)
    throw bad_input("--keep cannot be negative", "use 0 to keep only labelled generations");
  if (arguments.older_than)
    retention.keep_younger_than_seconds = seconds_in("--older-than", *arguments.older_than);
  if (arguments.max_size) retention.max_bytes = bytes_in("--max-size", *arguments.max_size);
  return retention;
}

struct Collected {
  std::vector<GenerationId> removed;
  std::uint64_t freed = 0;
};

Collected collect(const Arguments& arguments, const fs::path& root, const store::Retention& retention,
                  std::uint64_t max_cache_bytes) {
  if (!arguments.dry_run) store::release_reserve(root);
  store::Store store(root, arguments.dry_run ? store::Purpose::Read : store::Purpose::Change);
  const FileLock alone = store.lock(arguments.dry_run ? LockMode::Shared : LockMode::Exclusive,
                                    [] { say("note: waiting for running jobs to end"); });
  Collected collected{.removed = expired_generations(store, retention)};
  if (arguments.dry_run) return collected;
  collected.freed = remove_generations(store, collected.removed, retention);
  collected.freed += shrink_cache(store, retention, max_cache_bytes);
  return collected;
}

Collected collect_with_room(const Arguments& arguments, const Globals& globals) {
  const config::Config config = config::load_config(globals.project);
  const store::Retention retention = retention_from(arguments, config.retention);
  if (!store::Store::exists(globals.store)) return {};
  try {
    return collect(arguments, globals.store, retention, arguments.cache ? 0 : *config.host.cache.max_bytes);
  } catch (const store::DiskFull&) {
    say("note: the disk is too full to change the database, so the cache goes first");
    const std::uint64_t of_cache = actions::trim_cache({globals.store / "cache"}, 0);
    Collected collected = collect(arguments, globals.store, retention, 0);
    collected.freed += of_cache;
    return collected;
  }
}

Outcome collect_garbage(const Arguments& arguments, const Globals& globals) {
  const auto [removed, freed] = collect_with_room(arguments, globals);
  Strings names;
  for (const GenerationId generation : removed) names.push_back(std::to_string(number(generation)));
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
  command.option("--max-size", "SIZE", arguments->max_size,
                 "Then remove the oldest until the store is about this size");
  command.flag("--cache", arguments->cache, "Also empty the cache of parsed sources, objects and links");
  command.flag("--dry-run", arguments->dry_run, "Only say what would be removed");
  command.on_run([arguments](const Globals& globals) { return collect_garbage(*arguments, globals); });
}

}  // namespace pgoloop::cli
