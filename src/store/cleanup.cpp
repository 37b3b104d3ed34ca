#include "pgoloop/store/cleanup.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <set>

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/integrity.hpp"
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
    Strings names = job.needs.others;
    append(names, {job.needs.profile.value_or(""), job.needs.replay.value_or("")});
    for (const std::string& name : names) {
      if (const auto needed = find_generation(store, name)) kept.insert(*needed);
    }
  }
  return kept;
}

// What the store would weigh as generations go. Stages and objects are shared between them.
class SizeEstimate {
 public:
  explicit SizeEstimate(const Store& store)
      : store_(store), bytes_(bytes_in(fs::directory_entry(store.root()))) {
    for (const fs::path& swept :
         {store.cache_directory(), store.scratch_directory(), damaged_directory(store.root())})
      subtract(swept);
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

const std::string used_stages =
    "SELECT stage_id FROM generation_stage UNION SELECT stage_id FROM upload WHERE state = 'merged'";

// Changes few pages, so that it fits on a full disk. Afterwards no row in use names a file that is to go.
void give_up(Store& store, const std::vector<GenerationId>& generations, const Retention& retention) {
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
    store.execute("UPDATE stage SET result = NULL WHERE id NOT IN (" + used_stages + ")");
  });
}

std::uint64_t remove_unused_files(const Store& store) {
  std::uint64_t freed = sweep(store.root() / "stages", Sql(store, used_stages).column<std::string>());
  Strings objects;
  for (const auto& [hash, users] : objects_in_use(store)) objects.push_back(hash.hex);
  freed += sweep(store.root() / "objects", objects);
  Strings action_cache;
  for (const fs::directory_entry& entry : fs::directory_iterator(store.cache_directory())) {
    if (actions::CacheFolder::owns(entry.path().filename())) action_cache.push_back(entry.path().filename());
  }
  sweep(store.lock_path(""), {"open", "store"});
  return freed + sweep(store.cache_directory(), action_cache);
}

std::uint64_t remove_unused_rows(Store& store, bool compact) {
  const fs::path file = store.root() / "store.db";
  const std::uint64_t before = fs::file_size(file);
  try {
    store.transaction([&] {
      // Somebody may still ask how a job ended.
      store.execute("DELETE FROM job WHERE generation_id IS NULL AND " + sql_age("finished_at") +
                    " > 7 * 86400");
      store.execute("DELETE FROM stage WHERE id NOT IN (" + used_stages + ")");
      store.execute(R"sql(
        DELETE FROM inline_decision WHERE stage_id NOT IN (SELECT id FROM stage);
        DELETE FROM inline_text WHERE stage_id NOT IN (SELECT id FROM stage);
        DELETE FROM profile WHERE hash NOT IN (SELECT hash FROM stage_object)
          AND id NOT IN (SELECT profile_id FROM generation WHERE profile_id IS NOT NULL);
      )sql");
    });
    if (compact) store.execute("VACUUM");
  } catch (const DiskFull&) {
    // These rows do no harm, and go with a later gc.
    store.execute("PRAGMA wal_checkpoint(TRUNCATE)");
    return 0;
  }
  if (compact) store.execute("PRAGMA wal_checkpoint(TRUNCATE)");
  return before - std::min(before, fs::file_size(file));
}

}  // namespace

void keep_reserve(const fs::path& root) {
  constexpr off_t reserve_bytes = 512 << 10;
  const Descriptor file(::open((root / "reserve").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  // Without room for all of it, it should not take the last of the disk.
  if (file && ::posix_fallocate(file.get(), 0, reserve_bytes) != 0) release_reserve(root);
}

void release_reserve(const fs::path& root) {
  ::unlink((root / "reserve").c_str());
}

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
  require_sound_records(store);
  release_reserve(store.root());
  std::uint64_t freed = sweep(store.scratch_directory(), {});
  give_up(store, generations, retention);
  freed += remove_unused_files(store);
  freed += remove_unused_rows(store, !generations.empty());
  keep_reserve(store.root());
  return freed;
}

}  // namespace pgoloop::store
