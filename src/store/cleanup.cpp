#include "pgoloop/store/cleanup.hpp"

#include <set>

#include "sql.hpp"

namespace pgoloop::store {
namespace {

std::uint64_t bytes_in(const fs::directory_entry& entry) {
  if (entry.is_symlink()) return 0;
  if (!entry.is_directory()) return entry.is_regular_file() ? entry.file_size() : 0;
  std::uint64_t bytes = 0;
  std::error_code unreadable;
  for (const fs::directory_entry& child : fs::directory_iterator(entry, unreadable)) bytes += bytes_in(child);
  return bytes;
}

std::uint64_t sweep(const fs::path& directory, const std::vector<std::string>& names_to_keep) {
  const std::set<std::string> keep(names_to_keep.begin(), names_to_keep.end());
  std::uint64_t freed = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (keep.contains(entry.path().filename())) continue;
    freed += bytes_in(entry);
    remove_tree(entry.path());
  }
  return freed;
}

}  // namespace

std::vector<GenerationId> expired_generations(const Store& store, const Retention& retention) {
  return Sql(store, R"sql(
    SELECT id FROM generation
    WHERE status != 'running'
      AND id NOT IN (SELECT generation_id FROM label)
      AND id NOT IN (SELECT id FROM generation WHERE recency IS NOT NULL ORDER BY recency DESC LIMIT ?1)
      AND (?1 = 0 OR id <= (SELECT coalesce(max(id), 0) FROM generation WHERE recency IS NOT NULL))
      AND (?2 IS NULL OR (julianday('now') - julianday(created_at)) * 86400 > ?2)
    ORDER BY id)sql")
      .with(retention.keep, retention.keep_younger_than_seconds)
      .column<GenerationId>();
}

std::uint64_t remove_generations(Store& store, const std::vector<GenerationId>& generations) {
  store.transaction([&] {
    Sql remove(store, "DELETE FROM generation WHERE id = ?");
    for (const GenerationId generation : generations) remove.with(generation).run();
    store.database().exec(R"sql(
      DELETE FROM job WHERE generation_id IS NULL AND finished_at IS NOT NULL;
      DELETE FROM stage WHERE id NOT IN (SELECT stage_id FROM generation_stage);
      DELETE FROM inline_decision WHERE stage_id NOT IN (SELECT id FROM stage);
      DELETE FROM inline_text WHERE stage_id NOT IN (SELECT id FROM stage);
      DELETE FROM profile WHERE hash NOT IN (SELECT hash FROM stage_object)
        AND id NOT IN (SELECT profile_id FROM generation WHERE profile_id IS NOT NULL);
    )sql");
  });
  const auto names = [&](const std::string& query) { return Sql(store, query).column<std::string>(); };
  sweep(store.lock_path(""), {"open", "store"});
  const std::uint64_t database_before = fs::file_size(store.root() / "store.db");
  std::uint64_t freed = sweep(store.root() / "stages", names("SELECT id FROM stage"));
  freed +=
      sweep(store.root() / "objects", names("SELECT hash FROM stage_object UNION SELECT hash FROM profile"));
  freed += sweep(store.scratch_directory(), {}) + sweep(store.cache_directory(), {});
  if (!generations.empty()) store.database().exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  return freed + database_before - std::min(database_before, fs::file_size(store.root() / "store.db"));
}

}  // namespace pgoloop::store
