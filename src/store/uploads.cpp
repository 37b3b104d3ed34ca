#include "pgoloop/store/uploads.hpp"

#include "sql.hpp"

namespace pgoloop::store {
namespace {

constexpr const char* received_seconds = "(julianday(received_at) - 2440587.5) * 86400";

// One whose trace has been damaged since is forgotten, so that sending it again mends it.
bool is_uploaded(Store& store, const fs::path& trace, const Hash& content) {
  // The uploads of format 1 are known only by their files.
  const std::string is_same = " FROM upload WHERE (hash IN (?1, ?2) OR content = ?2)";
  const Hash file = hash_file(trace);
  for (const Hash& earlier :
       Sql(store, "SELECT hash" + is_same + " AND state = 'pending'").with(file, content).column<Hash>()) {
    if (fault_of(store.object_path(earlier), earlier))
      Sql(store, "DELETE FROM upload WHERE hash = ? AND state = 'pending'").with(earlier).run();
  }
  return Sql(store, "SELECT 1" + is_same).with(file, content).first<int>().has_value();
}

}  // namespace

void register_binary(Store& store, const KnownBinary& binary) {
  const Hash hash = store.put_object(binary.file);
  Sql(store, "INSERT OR REPLACE INTO registered_binary VALUES (?, ?, ?, ?, " + sql_now + ")")
      .with(binary.build_id, binary.name, hash, binary.has_stacks)
      .run();
}

std::optional<KnownBinary> find_binary(const Store& store, const std::string& build_id) {
  Sql registered(store, "SELECT name, hash, has_stacks FROM registered_binary WHERE build_id = ?");
  if (registered.with(build_id).next()) {
    return KnownBinary{build_id, registered.get<std::string>(0),
                       store.checked_object(registered.get<Hash>(1)), registered.get<bool>(2)};
  }
  Sql built(store,
            "SELECT path, coalesce(report ->> 'unstripped_dir', build_dir), instr(report ->> "
            "'$.flags.prelink', '-fno-omit-frame-pointer') > 0, "
            "(SELECT hash FROM outputs o WHERE o.generation = id AND o.path = b.path AND report ->> "
            "'unstripped_dir' IS NULL) "
            "FROM generation_binary b JOIN generation ON id = generation_id WHERE build_id = ? AND status = "
            "'succeeded' ORDER BY id "
            "DESC LIMIT 1");
  if (!built.with(build_id).next()) return std::nullopt;
  const auto path = built.get<std::string>(0);
  const fs::path file = store.root() / built.get<std::string>(1) / path;
  if (const auto hash = built.get<std::optional<Hash>>(3)) require_intact(file, *hash);
  return KnownBinary{build_id, path, file, built.get<bool>(2)};
}

bool add_upload(Store& store, const fs::path& trace, const Hash& content, const Strings& build_ids,
                std::uint64_t samples) {
  if (is_uploaded(store, trace, content)) return false;
  const Hash hash = store.put_object(trace);
  bool is_new = false;
  store.transaction([&] {
    is_new = Sql(store, "INSERT OR IGNORE INTO upload VALUES (?, " + sql_now +
                            ", ?, ?, 'pending', NULL, ?) RETURNING 1")
                 .with(hash, Document::of(build_ids), samples, content)
                 .first<int>()
                 .has_value();
    Sql sampled(store, "INSERT OR REPLACE INTO sampled_binary VALUES (?, " + sql_now + ")");
    for (const std::string& build_id : build_ids) sampled.with(build_id).run();
  });
  return is_new;
}

std::vector<Upload> pending_uploads(const Store& store) {
  Sql row(store, std::string("SELECT hash, ") + received_seconds +
                     ", build_ids FROM upload WHERE state = 'pending' ORDER BY received_at");
  std::vector<Upload> uploads;
  while (row.next())
    uploads.push_back({row.get<Hash>(0), row.get<double>(1), row.get<Document>(2).as<Strings>()});
  return uploads;
}

std::int64_t count_pending_uploads(const Store& store) {
  return *Sql(store, "SELECT count(*) FROM upload WHERE state = 'pending'").first<std::int64_t>();
}

void add_batch(Store& store, StageId stage, const std::vector<Upload>& uploads) {
  store.transaction([&] {
    Sql update(store, "UPDATE upload SET state = 'merged', stage_id = ? WHERE hash = ?");
    for (const Upload& upload : uploads) update.with(stage, upload.trace).run();
  });
}

std::vector<Batch> batches(const Store& store) {
  Sql row(store, std::string("SELECT stage_id, result, avg(") + received_seconds +
                     ") AS received, count(*), sum(samples) FROM upload JOIN stage ON id = stage_id WHERE "
                     "state = 'merged' "
                     "GROUP BY stage_id ORDER BY received DESC");
  std::vector<Batch> found;
  while (row.next())
    found.push_back({{row.get<StageId>(0), row.get<std::string>(1)},
                     row.get<double>(2),
                     row.get<std::int64_t>(3),
                     row.get<std::int64_t>(4)});
  return found;
}

void drop_batch(Store& store, StageId stage) {
  Sql(store, "UPDATE upload SET state = 'expired', stage_id = NULL WHERE stage_id = ?").with(stage).run();
}

}  // namespace pgoloop::store
