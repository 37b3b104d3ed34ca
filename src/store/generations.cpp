#include "pgoloop/store/generations.hpp"

#include "sql.hpp"

namespace pgoloop::store {
namespace {

Generation read_generation(const Store& store, GenerationId id) {
  using Text = std::optional<std::string>;
  Sql row(
      store,
      "SELECT status, recipe, source_revision, source_dirty, toolchain, options, build_stage_id, build_dir, "
      "report, created_at, finished_at, error, hint, p.hash, p.kind, plan "
      "FROM generation g LEFT JOIN profile p ON p.id = g.profile_id WHERE g.id = ?");
  if (!row.with(id).next()) throw failure("generation " + std::to_string(number(id)) + " has been removed");
  Generation generation{.id = id,
                        .status = named<GenerationStatus>(row.get<std::string>(0), "status"),
                        .origin = {.recipe = row.get<std::string>(1),
                                   .source_revision = row.get<Text>(2),
                                   .source_dirty = row.get<std::optional<bool>>(3),
                                   .toolchain = row.get<Document>(4).as<ToolchainRecord>(),
                                   .options = row.get<Document>(5),
                                   .plan = row.get<std::optional<Document>>(15)},
                        .products = {.build_stage = row.get<std::optional<StageId>>(6),
                                     .report = row.get<Document>(8).as<Report>()},
                        .labels = Sql(store, "SELECT name FROM label WHERE generation_id = ? ORDER BY name")
                                      .with(id)
                                      .column<std::string>(),
                        .created_at = row.get<std::string>(9),
                        .finished_at = row.get<Text>(10),
                        .error = row.get<Text>(11),
                        .hint = row.get<Text>(12)};
  if (const auto directory = row.get<Text>(7))
    generation.products.build_directory = store.root() / *directory;
  if (const auto hash = row.get<Text>(13)) {
    generation.products.profile = {{*hash}, named<ProfileKind>(row.get<std::string>(14), "profile kind")};
  }
  Sql stages(store,
             "SELECT gs.name, kind, stage_id, seconds, reused, why FROM generation_stage gs JOIN stage ON id "
             "= stage_id WHERE generation_id = ? ORDER BY position");
  for (stages.with(id); stages.next();) {
    generation.stages.push_back({.name = stages.get<std::string>(0),
                                 .kind = stages.get<std::string>(1),
                                 .stage = stages.get<StageId>(2),
                                 .seconds = stages.get<double>(3),
                                 .reused = stages.get<bool>(4),
                                 .why = stages.get<std::optional<std::string>>(5)});
  }
  return generation;
}

void add_to_report(Store& store, GenerationId generation, const std::string& key, const Document& value) {
  Sql(store, "UPDATE generation SET report = json_set(report, ?, json(?)) WHERE id = ?")
      .with("$." + key, value, generation)
      .run();
}

}  // namespace

GenerationId begin_generation(Store& store, JobId job, const GenerationOrigin& origin) {
  Sql insert(store,
             "INSERT INTO generation (job_id, status, recipe, source_revision, source_dirty, toolchain, "
             "options, plan, created_at) VALUES (?, 'running', ?, ?, ?, ?, ?, ?, " +
                 sql_now + ") RETURNING id");
  insert.with(job, origin.recipe, origin.source_revision, origin.source_dirty, Document::of(origin.toolchain),
              origin.options, origin.plan);
  return *insert.first<GenerationId>();
}

void save_progress(Store& store, GenerationId generation, const std::vector<StageUse>& stages,
                   const GenerationProducts& products) {
  const auto profile = products.profile ? std::optional(products.profile->hash) : std::nullopt;
  const auto directory =
      products.build_directory ? relative_inside(*products.build_directory, store.root()) : std::nullopt;
  store.transaction([&] {
    Sql insert(store, "INSERT OR REPLACE INTO generation_stage VALUES (?, ?, ?, ?, ?, ?, ?)");
    int position = 0;
    for (const StageUse& use : stages)
      insert.with(generation, ++position, use.name, use.stage, use.seconds, use.reused, use.why).run();
    Sql(store,
        "UPDATE generation SET profile_id = (SELECT id FROM profile WHERE hash = ?), build_stage_id = ?, "
        "build_dir = ?, report = ? WHERE id = ?")
        .with(profile, products.build_stage, directory, Document::of(products.report), generation)
        .run();
  });
}

void save_time_shares(Store& store, GenerationId generation, const collect::TimeShares& time) {
  add_to_report(store, generation, "time", Document::of(time));
}

void save_speed_over_reference(Store& store, GenerationId generation, const SpeedReport& speed) {
  add_to_report(store, generation, "speed_over_reference", Document::of(speed));
}

void mark_succeeded(Store& store, GenerationId generation, const Hash& identity, Standing standing) {
  Sql(store,
      "UPDATE generation SET status = 'succeeded', identity = ?, finished_at = coalesce(finished_at, " +
          sql_now +
          "), recency = iif(?, (SELECT coalesce(max(recency), 0) + 1 FROM generation), recency) WHERE id = ?")
      .with(identity, standing == Standing::Latest, generation)
      .run();
  Sql(store,
      "INSERT OR IGNORE INTO generation_binary SELECT build_id, generation, path FROM outputs WHERE "
      "generation = ?")
      .with(generation)
      .run();
}

std::optional<GenerationId> find_by_identity(const Store& store, const Hash& identity) {
  return Sql(store, "SELECT id FROM generation WHERE identity = ? ORDER BY id DESC LIMIT 1")
      .with(identity)
      .first<GenerationId>();
}

Generation load_generation(const Store& store, GenerationId id) {
  try {
    return read_generation(store, id);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::BadInput) throw;
    throw damaged_database(store.root(), "has a damaged record of generation " + std::to_string(number(id)));
  }
}

std::vector<GenerationId> recent_generations(const Store& store, std::optional<std::int64_t> limit) {
  return Sql(store, "SELECT id FROM generation ORDER BY id DESC LIMIT ?")
      .with(limit.value_or(-1))
      .column<GenerationId>();
}

}  // namespace pgoloop::store
