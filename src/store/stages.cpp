#include "pgoloop/store/stages.hpp"

#include "sql.hpp"

namespace pgoloop::store {

StageId begin_stage(Store& store, const std::string& kind, const Hash& key) {
  const StageId stage = *Sql(store, "INSERT INTO stage (kind, key) VALUES (?, ?) RETURNING id")
                             .with(kind, key)
                             .first<StageId>();
  remove_tree(store.stage_directory(stage));
  fs::create_directory(store.stage_directory(stage));
  write_file(store.stage_log(stage), "");
  return stage;
}

void finish_stage(Store& store, StageId stage, const std::string& result, const StageTraces& traces) {
  store.transaction([&] {
    Sql(store, "UPDATE stage SET result = ?, name = ?, inputs = ? WHERE id = ?")
        .with(result, traces.name, traces.inputs, stage)
        .run();
    Sql dependency(store, "INSERT OR REPLACE INTO dependency VALUES (?, ?, ?, ?)");
    for (const Dependency& file : traces.dependencies) {
      dependency.with(stage, name_of(file.place), file.path, file.hash).run();
    }
    Sql object(store, "INSERT OR IGNORE INTO stage_object VALUES (?, ?)");
    for (const Hash& hash : traces.objects) object.with(stage, hash).run();
    Sql command(store, "INSERT INTO command VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (const CommandRow& row : traces.commands) {
      command
          .with(stage, row.kind, row.directory, Document::of(row.argv), row.output, row.seconds, row.reused)
          .run();
    }
  });
}

std::vector<FinishedStage> stages_with_key(const Store& store, const Hash& key) {
  Sql rows(store,
           "SELECT id, result FROM stage WHERE key = ? AND result IS NOT NULL ORDER BY id DESC LIMIT 20");
  std::vector<FinishedStage> stages;
  for (rows.with(key); rows.next();) stages.push_back({rows.get<StageId>(0), rows.get<std::string>(1)});
  return stages;
}

Strings recent_inputs_of(const Store& store, const std::string& name) {
  return Sql(store, "SELECT inputs FROM stage WHERE name = ? ORDER BY id DESC LIMIT 10")
      .with(name)
      .column<std::string>();
}

std::size_t latest_command_count(const Store& store) {
  Sql count(store,
            "SELECT count(*) FROM command WHERE stage_id = "
            "(SELECT max(id) FROM stage WHERE kind IN ('build', 'reference') AND result IS NOT NULL)");
  return *count.first<std::int64_t>();
}

bool is_part_of_a_success(const Store& store, StageId stage) {
  Sql found(store,
            "SELECT id FROM generation JOIN generation_stage ON generation_id = id "
            "WHERE stage_id = ? AND status = 'succeeded'");
  return found.with(stage).first<GenerationId>().has_value();
}

std::vector<fs::path> files_read_by_workloads(const Store& store) {
  return Sql(store,
             "SELECT DISTINCT path FROM dependency WHERE stage_id IN "
             "(SELECT stage_id FROM command WHERE kind = 'workload')")
      .column<fs::path>();
}

void remove_dead_trees(const Store& store) {
  Sql dead(store,
           "SELECT s.id FROM generation g JOIN generation_stage ON generation_id = g.id JOIN stage s ON s.id "
           "= stage_id WHERE g.status = 'interrupted' AND s.result IS NULL");
  for (const StageId stage : dead.column<StageId>()) {
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(store.stage_directory(stage), gone)) {
      try {
        if (entry.path() != store.stage_log(stage)) remove_tree(entry.path());
      } catch (const fs::filesystem_error&) {
        // Its last processes, or another job, may be at work there. The next job tries again.
        continue;
      }
    }
  }
}

std::vector<Dependency> dependencies_of(const Store& store, StageId stage) {
  Sql rows(store, "SELECT place, path, hash FROM dependency WHERE stage_id = ?");
  std::vector<Dependency> files;
  for (rows.with(stage); rows.next();) {
    const auto place = named<Place>(rows.get<std::string>(0), "place");
    files.push_back({place, rows.get<std::string>(1), rows.get<Hash>(2)});
  }
  return files;
}

bool objects_intact(const Store& store, StageId stage) {
  return std::ranges::all_of(
      Sql(store, "SELECT hash FROM stage_object WHERE stage_id = ?").with(stage).column<Hash>(),
      [&](const Hash& hash) { return !fault_of(store.object_path(hash), hash); });
}

std::vector<CommandRow> commands_of(const Store& store, StageId stage) {
  Sql rows(
      store,
      "SELECT kind, directory, argv, output, seconds, reused FROM command WHERE stage_id = ? ORDER BY rowid");
  std::vector<CommandRow> commands;
  for (rows.with(stage); rows.next();) {
    commands.push_back({.kind = rows.get<std::string>(0),
                        .directory = rows.get<std::string>(1),
                        .argv = rows.get<Document>(2).as<Strings>(),
                        .output = rows.get<std::string>(3),
                        .seconds = rows.get<double>(4),
                        .reused = rows.get<std::string>(5)});
  }
  return commands;
}

Byproducts byproducts(const Store& store) {
  Byproducts files;
  for (Sql rows(store, "SELECT path, created, modified_at FROM byproduct"); rows.next();) {
    files[rows.get<fs::path>(0)] = {rows.get<bool>(1), rows.get<std::int64_t>(2)};
  }
  return files;
}

void add_byproducts(Store& store, const Byproducts& more) {
  store.transaction([&] {
    Sql insert(store,
               "INSERT INTO byproduct VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
               "SET created = created OR excluded.created, modified_at = excluded.modified_at");
    for (const auto& [path, file] : more) insert.with(path, file.created, file.modified_at).run();
  });
}

}  // namespace pgoloop::store
