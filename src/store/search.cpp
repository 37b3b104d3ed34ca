#include "pgoloop/store/search.hpp"

#include "sql.hpp"

namespace pgoloop::store {
namespace {

// `text` is an expression over a row of the table.
template <typename Id>
Found<Id> search_in(const Store& store, const std::string& table, const std::string& text,
                    const Search& search) {
  const std::string rows = " FROM " + table +
                           " r WHERE NOT EXISTS (SELECT 1 FROM json_each(?1) word WHERE instr(lower(" + text +
                           "), lower(word.value)) = 0)";
  const Document words = Document::of(split(search.words, ' '));
  return {Sql(store, "SELECT r.id" + rows + " ORDER BY r.id DESC LIMIT ?2 OFFSET ?3")
              .with(words, search.limit, search.offset)
              .template column<Id>(),
          *Sql(store, "SELECT count(*)" + rows).with(words).template first<std::int64_t>()};
}

}  // namespace

Found<GenerationId> search_generations(const Store& store, const Search& search) {
  return search_in<GenerationId>(
      store, "generation",
      "printf('%d %s %s %s %s %s %s', r.id, status, recipe, source_revision, "
      "substr(created_at, 1, 10), error, (SELECT group_concat(name, ' ') FROM label WHERE generation_id = "
      "r.id))",
      search);
}

Found<JobId> search_jobs(const Store& store, const Search& search) {
  return search_in<JobId>(
      store, "job", "printf('%d %s %s %s %s', r.id, state, kind, substr(created_at, 1, 10), error)", search);
}

std::optional<GenerationId> success_before(const Store& store, GenerationId generation) {
  return Sql(store, "SELECT id FROM generation WHERE id < ? AND recency IS NOT NULL ORDER BY id DESC LIMIT 1")
      .with(generation)
      .first<GenerationId>();
}

std::vector<GenerationId> recent_successes(const Store& store, std::int64_t limit) {
  return Sql(store, "SELECT id FROM generation WHERE recency IS NOT NULL ORDER BY id DESC LIMIT ?")
      .with(limit)
      .column<GenerationId>();
}

std::optional<JobId> job_of(const Store& store, GenerationId generation) {
  return Sql(store, "SELECT job_id FROM generation WHERE id = ? AND job_id IS NOT NULL")
      .with(generation)
      .first<JobId>();
}

std::optional<GenerationId> generation_of(const Store& store, JobId job) {
  return Sql(store,
             "SELECT generation_id FROM job WHERE id = ?1 AND generation_id IS NOT NULL "
             "UNION ALL SELECT * FROM (SELECT id FROM generation WHERE job_id = ?1 ORDER BY id DESC)")
      .with(job)
      .first<GenerationId>();
}

std::optional<StageOwner> owner_of(const Store& store, StageId stage) {
  Sql row(store,
          "SELECT id, name, status = 'running' FROM generation_stage JOIN generation ON id = generation_id "
          "WHERE stage_id = ? ORDER BY id");
  if (!row.with(stage).next()) return std::nullopt;
  return StageOwner{row.get<GenerationId>(0), row.get<std::string>(1), row.get<bool>(2)};
}

std::vector<UploadDay> upload_days(const Store& store) {
  Sql row(store, R"sql(
    SELECT substr(received_at, 1, 10) AS day,
           (SELECT group_concat(coalesce((SELECT name FROM registered_binary WHERE build_id = value),
                                         (SELECT path FROM generation_binary WHERE build_id = value), value), ', ')
            FROM json_each(build_ids)),
           (SELECT max(generation_id) FROM json_each(build_ids) JOIN generation_binary ON build_id = value),
           count(*), sum(samples), sum(state = 'pending')
    FROM upload GROUP BY day, build_ids ORDER BY day DESC)sql");
  std::vector<UploadDay> days;
  while (row.next()) {
    days.push_back({row.get<std::string>(0), row.get<std::string>(1), row.get<std::optional<GenerationId>>(2),
                    row.get<std::int64_t>(3), row.get<std::int64_t>(4), row.get<std::int64_t>(5)});
  }
  return days;
}

}  // namespace pgoloop::store
