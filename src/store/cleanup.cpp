#include "pgoloop/store/cleanup.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/jobs.hpp"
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

// Each query that uses this binds the seconds first.
const std::string recently_sampled = "SELECT build_id FROM sampled_binary WHERE " + sql_age("at") + " <= ?1";

std::set<GenerationId> protected_generations(const Store& store, const Retention& retention) {
  Sql rows(store,
           "SELECT id FROM generation WHERE status = 'running' UNION SELECT generation_id FROM label "
           "UNION SELECT generation_id FROM generation_binary WHERE build_id IN (" +
               recently_sampled + ")");
  const std::vector<GenerationId> listed = rows.with(retention.sampled_within_seconds).column<GenerationId>();
  std::set<GenerationId> kept(listed.begin(), listed.end());
  for (const JobRecord& job : unfinished_jobs(store)) {
    for (const std::optional<std::string>& name : {job.needs.profile, job.needs.replay}) {
      if (const auto needed = name ? find_generation(store, *name) : std::nullopt) kept.insert(*needed);
    }
  }
  return kept;
}

// What the store would weigh as generations go. Stages and objects are shared between them.
class SizeEstimate {
 public:
  explicit SizeEstimate(const Store& store)
      : store_(store), bytes_(bytes_in(fs::directory_entry(store.root()))) {
    for (const fs::path& swept : {store.cache_directory(), store.scratch_directory()}) subtract(swept);
    for (const GenerationId generation : recent_generations(store, {})) {
      for (const fs::path& part : parts_of(generation)) ++users_[part];
    }
  }

  void remove(GenerationId generation) {
    for (const fs::path& part : parts_of(generation)) {
      if (--users_[part] == 0) subtract(part);
    }
  }

  std::uint64_t bytes() const { return bytes_; }

 private:
  void subtract(const fs::path& path) { bytes_ -= std::min(bytes_, bytes_in(fs::directory_entry(path))); }

  std::vector<fs::path> parts_of(GenerationId generation) const {
    Sql parts(store_,
              "SELECT ?2 || '/stages/' || stage_id FROM generation_stage WHERE generation_id = ?1 UNION "
              "SELECT ?2 || '/objects/' || hash FROM generation_stage JOIN stage_object USING (stage_id) "
              "WHERE generation_id = ?1");
    return parts.with(generation, store_.root()).column<fs::path>();
  }

  const Store& store_;
  std::uint64_t bytes_;
  std::map<fs::path, int> users_;
};

}  // namespace

std::vector<GenerationId> expired_generations(const Store& store, const Retention& retention) {
  std::set<GenerationId> kept = protected_generations(store, retention);
  Sql old(store, R"sql(
    SELECT id FROM generation
    WHERE id NOT IN (SELECT id FROM generation WHERE recency IS NOT NULL ORDER BY recency DESC LIMIT ?1)
      AND (?1 = 0 OR id <= (SELECT coalesce(max(id), 0) FROM generation WHERE recency IS NOT NULL))
      AND (?2 IS NULL OR )sql" +
                     sql_age("created_at") + " > ?2) ORDER BY id");
  std::vector<GenerationId> expired =
      old.with(retention.keep, retention.keep_younger_than_seconds).column<GenerationId>();
  std::erase_if(expired, [&](GenerationId generation) { return kept.contains(generation); });
  if (!retention.max_bytes) return expired;

  SizeEstimate size(store);
  for (const GenerationId generation : expired) size.remove(generation);
  kept.insert(expired.begin(), expired.end());
  if (const auto latest = find_generation(store, "latest")) kept.insert(*latest);
  for (const GenerationId generation :
       Sql(store, "SELECT id FROM generation ORDER BY recency, id").column<GenerationId>()) {
    if (size.bytes() > *retention.max_bytes && !kept.contains(generation))
      size.remove(expired.emplace_back(generation));
  }
  std::ranges::sort(expired);
  return expired;
}

std::uint64_t shrink_cache(const Store& store, const Retention& retention, std::uint64_t max_cache_bytes) {
  std::uint64_t room = max_cache_bytes;
  if (const auto& limit = retention.max_bytes)
    room = std::min(room, *limit - std::min(*limit, SizeEstimate(store).bytes()));
  return actions::trim_cache({store.cache_directory()}, room);
}

std::uint64_t remove_generations(Store& store, const std::vector<GenerationId>& generations,
                                 const Retention& retention) {
  store.transaction([&] {
    Sql remove(store, "DELETE FROM generation WHERE id = ?");
    for (const GenerationId generation : generations) remove.with(generation).run();
    const double recent = retention.sampled_within_seconds;
    Sql(store, "DELETE FROM registered_binary WHERE " + sql_age("at") + " > ?1 AND build_id NOT IN (" +
                   recently_sampled + ")")
        .with(recent)
        .run();
    Sql(store,
        "UPDATE upload SET state = 'expired' WHERE state = 'pending' AND " + sql_age("received_at") + " > ?")
        .with(recent)
        .run();
    // Somebody may still ask how a job ended.
    Sql(store, "DELETE FROM job WHERE generation_id IS NULL AND " + sql_age("finished_at") + " > 7 * 86400")
        .run();
    store.database().exec(R"sql(
      DELETE FROM stage WHERE id NOT IN (SELECT stage_id FROM generation_stage)
        AND id NOT IN (SELECT stage_id FROM upload WHERE state = 'merged');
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
  freed += sweep(store.root() / "objects", names("SELECT hash FROM stage_object UNION SELECT hash FROM "
                                                 "profile UNION SELECT hash FROM registered_binary "
                                                 "UNION SELECT hash FROM upload WHERE state = 'pending'"));
  Strings action_cache;
  for (const fs::directory_entry& entry : fs::directory_iterator(store.cache_directory())) {
    if (actions::CacheFolder::owns(entry.path().filename())) action_cache.push_back(entry.path().filename());
  }
  freed += sweep(store.scratch_directory(), {}) + sweep(store.cache_directory(), action_cache);
  if (!generations.empty()) store.database().exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  return freed + database_before - std::min(database_before, fs::file_size(store.root() / "store.db"));
}

}  // namespace pgoloop::store
