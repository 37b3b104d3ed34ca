#include "pgoloop/store/integrity.hpp"

#include "pgoloop/support/text.hpp"
#include "sql.hpp"

namespace pgoloop::store {
namespace {

// `table` is empty for all, or a name in parentheses.
void check_tables(const Store& store, const std::string& table) {
  const std::string verdict = Sql(store, "PRAGMA integrity_check" + table).first<std::string>().value_or("");
  errno = system_error_of(store);
  if (verdict != "ok" && errno == EIO) throw os_error("read", display_path(store.root() / "store.db"));
  if (verdict != "ok") throw damaged_database(store.root(), "is damaged");
  if (const auto orphan = Sql(store, "PRAGMA foreign_key_check" + table).first<std::string>())
    throw damaged_database(store.root(),
                           "is damaged: a row of its table " + printable(*orphan) + " refers to nothing");
}

}  // namespace

void require_sound_records(const Store& store) {
  for (const std::string table : {"generation", "generation_stage", "label", "stage", "stage_object",
                                  "profile", "upload", "registered_binary"})
    check_tables(store, "(" + table + ")");
}

void require_sound_database(const Store& store) {
  require_columns(store);
  check_tables(store, "");
}

std::map<Hash, ObjectUsers> objects_in_use(const Store& store) {
  std::map<Hash, ObjectUsers> objects;
  Sql of_generations(
      store,
      "SELECT hash, generation_id FROM stage_object JOIN generation_stage USING (stage_id) UNION "
      "SELECT hash, g.id FROM generation g JOIN profile p ON p.id = profile_id");
  while (of_generations.next())
    objects[of_generations.get<Hash>(0)].generations.insert(of_generations.get<GenerationId>(1));
  Sql of_uploads(
      store,
      "SELECT hash, hash FROM upload WHERE state = 'pending' UNION "
      "SELECT o.hash, u.hash FROM upload u JOIN stage_object o USING (stage_id) WHERE state = 'merged'");
  while (of_uploads.next()) objects[of_uploads.get<Hash>(0)].uploads.insert(of_uploads.get<Hash>(1));
  for (const Hash& binary : Sql(store, "SELECT hash FROM registered_binary").column<Hash>())
    objects[binary].is_registered_binary = true;
  return objects;
}

void forget_object(Store& store, const Hash& object, const ObjectUsers& users) {
  store.transaction([&] {
    for (const Hash& upload : users.uploads)
      Sql(store, "DELETE FROM upload WHERE hash = ?").with(upload).run();
    Sql(store, "DELETE FROM registered_binary WHERE hash = ?").with(object).run();
  });
}

void mark_damaged(Store& store, GenerationId generation, const std::string& why) {
  Sql(store,
      "UPDATE generation SET status = 'failed', identity = NULL, recency = NULL, error = ?, "
      "hint = 'build it again, or import an exported copy' WHERE id = ? AND status = 'succeeded'")
      .with(why, generation)
      .run();
}

}  // namespace pgoloop::store
