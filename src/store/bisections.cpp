#include "pgoloop/store/bisections.hpp"

#include "sql.hpp"

namespace pgoloop::store {
namespace {

std::optional<Bisection> first_in(Sql& rows) {
  if (!rows.next()) return std::nullopt;
  return rows.get<Document>(0).as<Bisection>();
}

// Gives the objects that nothing else needs.
std::vector<Hash> forget_stage(Store& store, StageId stage) {
  std::vector<Hash> objects =
      Sql(store, "SELECT hash FROM stage_object WHERE stage_id = ?").with(stage).column<Hash>();
  for (const char* rows : {"stage WHERE id", "inline_decision WHERE stage_id", "inline_text WHERE stage_id"})
    Sql(store, std::string("DELETE FROM ") + rows + " = ?").with(stage).run();
  Sql users(store,
            "SELECT 1 FROM stage_object WHERE hash = ?1 UNION SELECT 1 FROM upload WHERE hash = ?1 UNION "
            "SELECT 1 FROM registered_binary WHERE hash = ?1 UNION "
            "SELECT 1 FROM profile p JOIN generation ON profile_id = p.id WHERE hash = ?1");
  std::erase_if(objects, [&](const Hash& object) { return users.with(object).first<int>().has_value(); });
  for (const Hash& object : objects) Sql(store, "DELETE FROM profile WHERE hash = ?").with(object).run();
  return objects;
}

}  // namespace

void save_bisection(Store& store, JobId job, const Hash& question, const Bisection& bisection) {
  Sql(store, "INSERT OR REPLACE INTO bisection VALUES (?, ?, ?)")
      .with(job, question, exact_text(bisection))
      .run();
}

std::optional<Bisection> bisection_of(const Store& store, JobId job) {
  return first_in(Sql(store, "SELECT report FROM bisection WHERE job_id = ?").with(job));
}

std::optional<Bisection> last_bisection(const Store& store, const Hash& question) {
  return first_in(
      Sql(store, "SELECT report FROM bisection WHERE question = ? ORDER BY job_id DESC").with(question));
}

void discard_tries(Store& store, const std::set<StageId>& except) {
  std::vector<fs::path> files;
  store.transaction([&] {
    Sql tries(store, R"sql(
      SELECT DISTINCT stage_id FROM job JOIN event ON job_id = job.id JOIN stage ON stage.id = stage_id
      WHERE job.kind = ?1 AND event.kind = 'started'
        AND NOT EXISTS (SELECT 1 FROM generation_stage WHERE stage_id = stage.id)
      EXCEPT SELECT stage_id FROM job JOIN event ON job_id = job.id WHERE job.kind != ?1 AND state = 'running')sql");
    for (const StageId stage : tries.with(bisect_job).column<StageId>()) {
      if (except.contains(stage)) continue;
      for (const Hash& object : forget_stage(store, stage)) files.push_back(store.object_path(object));
      files.push_back(store.stage_directory(stage));
    }
  });
  for (const fs::path& file : files) remove_tree(file);
}

}  // namespace pgoloop::store
