// Tables are private and may change through migrations. Views are public (docs/store.md): a later
// version may add columns to them, but never takes one away.
#include <fmt/core.h>

#include <array>

#include "pgoloop/support/error.hpp"
#include "sql.hpp"

namespace pgoloop::store {
namespace {

constexpr int application_id = 0x50474f4c;  // "PGOL"

constexpr const char* version_1 = R"sql(
CREATE TABLE job (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  directory TEXT NOT NULL,
  request TEXT NOT NULL,
  state TEXT NOT NULL,
  of_daemon INTEGER NOT NULL,
  cancel_asked INTEGER NOT NULL DEFAULT 0,
  pid INTEGER,
  stages TEXT,
  generation_id INTEGER REFERENCES generation ON DELETE SET NULL,
  exit_status INTEGER,
  error TEXT,
  hint TEXT,
  created_at TEXT NOT NULL,
  started_at TEXT,
  finished_at TEXT
);
CREATE INDEX job_by_state ON job (state);
CREATE INDEX job_by_kind ON job (kind);
CREATE INDEX job_by_generation ON job (generation_id);

CREATE TABLE event (
  id INTEGER PRIMARY KEY,
  job_id INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  at TEXT NOT NULL,
  kind TEXT NOT NULL,
  stage TEXT NOT NULL,
  message TEXT NOT NULL,
  seconds REAL NOT NULL,
  stage_id INTEGER
);
CREATE INDEX event_by_job ON event (job_id);

CREATE TABLE profile (
  id INTEGER PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  bytes INTEGER NOT NULL
);
CREATE TABLE profile_function (
  profile_id INTEGER NOT NULL REFERENCES profile ON DELETE CASCADE,
  name TEXT NOT NULL,
  context TEXT NOT NULL,
  checksum TEXT NOT NULL,
  context_sensitive INTEGER NOT NULL,
  total INTEGER NOT NULL,
  maximum INTEGER NOT NULL,
  counts TEXT NOT NULL
);
CREATE INDEX profile_function_by_name ON profile_function (profile_id, name);

CREATE TABLE stage (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  result TEXT  -- NULL until the stage has finished
);
CREATE INDEX stage_by_key ON stage (key);
CREATE TABLE stage_object (
  stage_id INTEGER NOT NULL REFERENCES stage ON DELETE CASCADE,
  hash TEXT NOT NULL,
  PRIMARY KEY (stage_id, hash)
) WITHOUT ROWID;
CREATE TABLE dependency (
  stage_id INTEGER NOT NULL REFERENCES stage ON DELETE CASCADE,
  place TEXT NOT NULL,
  path TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (stage_id, place, path)
) WITHOUT ROWID;
CREATE TABLE command (
  stage_id INTEGER NOT NULL REFERENCES stage ON DELETE CASCADE,
  kind TEXT NOT NULL,
  directory TEXT NOT NULL,
  argv TEXT NOT NULL,
  output TEXT NOT NULL,
  seconds REAL NOT NULL
);
CREATE INDEX command_by_stage ON command (stage_id);
CREATE TABLE byproduct (
  path TEXT PRIMARY KEY,
  created INTEGER NOT NULL,
  modified_at INTEGER NOT NULL
) WITHOUT ROWID;

-- Rows number in the millions, so they have no foreign keys, and each text is a number in inline_text.
CREATE TABLE inline_text (
  stage_id INTEGER NOT NULL,
  id INTEGER NOT NULL,
  text TEXT NOT NULL,
  symbol TEXT,  -- a function's name with its build's suffixes, if it has any
  base TEXT,    -- a function's unqualified name
  PRIMARY KEY (stage_id, id)
) WITHOUT ROWID;
CREATE INDEX inline_text_by_base ON inline_text (stage_id, base);
CREATE TABLE inline_decision (
  stage_id INTEGER NOT NULL,
  phase INTEGER NOT NULL,
  inliner INTEGER NOT NULL,
  inlined INTEGER NOT NULL,
  unit INTEGER NOT NULL,
  caller INTEGER NOT NULL,
  callee INTEGER NOT NULL,
  file INTEGER NOT NULL,
  line INTEGER NOT NULL,
  "column" INTEGER NOT NULL,
  site_function INTEGER NOT NULL,
  site_line INTEGER NOT NULL,
  chain TEXT NOT NULL,
  cost INTEGER,
  threshold INTEGER,
  hotness INTEGER,
  reason INTEGER NOT NULL,
  detail INTEGER NOT NULL
);
CREATE INDEX inline_decision_by_callee ON inline_decision (stage_id, callee);

CREATE TABLE generation (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job_id INTEGER REFERENCES job ON DELETE SET NULL,
  status TEXT NOT NULL,
  recipe TEXT NOT NULL,
  source_revision TEXT,
  source_dirty INTEGER,
  toolchain TEXT NOT NULL,
  options TEXT NOT NULL,
  identity TEXT,
  recency INTEGER,  -- rises each time that a successful run gives this generation
  profile_id INTEGER REFERENCES profile,
  build_stage_id INTEGER REFERENCES stage,
  build_dir TEXT,  -- relative to the store
  report TEXT NOT NULL DEFAULT '{}',
  error TEXT,
  hint TEXT,
  created_at TEXT NOT NULL,
  finished_at TEXT
);
CREATE INDEX generation_by_identity ON generation (identity);
CREATE INDEX generation_by_recency ON generation (recency);
CREATE INDEX generation_by_job ON generation (job_id);
CREATE INDEX generation_by_profile ON generation (profile_id);
CREATE INDEX generation_by_build ON generation (build_stage_id);
CREATE TABLE generation_stage (
  generation_id INTEGER NOT NULL REFERENCES generation ON DELETE CASCADE,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  stage_id INTEGER NOT NULL REFERENCES stage,
  seconds REAL NOT NULL,
  reused INTEGER NOT NULL,
  PRIMARY KEY (generation_id, position)
) WITHOUT ROWID;
CREATE INDEX generation_stage_by_stage ON generation_stage (stage_id);
CREATE TABLE label (
  name TEXT PRIMARY KEY,
  generation_id INTEGER NOT NULL REFERENCES generation
) WITHOUT ROWID;
CREATE INDEX label_by_generation ON label (generation_id);

CREATE TABLE generation_binary (
  build_id TEXT NOT NULL,
  generation_id INTEGER NOT NULL REFERENCES generation ON DELETE CASCADE,
  path TEXT NOT NULL,
  PRIMARY KEY (build_id, generation_id)
) WITHOUT ROWID;
CREATE INDEX generation_binary_by_generation ON generation_binary (generation_id);

CREATE TABLE registered_binary (
  build_id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  hash TEXT NOT NULL,
  has_stacks INTEGER NOT NULL,
  at TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE sampled_binary (build_id TEXT PRIMARY KEY, at TEXT NOT NULL) WITHOUT ROWID;

-- A row outlives its trace, so that a late retry is still known.
CREATE TABLE upload (
  hash TEXT PRIMARY KEY,
  received_at TEXT NOT NULL,
  build_ids TEXT NOT NULL,
  samples INTEGER NOT NULL,
  state TEXT NOT NULL,
  stage_id INTEGER REFERENCES stage
) WITHOUT ROWID;
CREATE INDEX upload_by_state ON upload (state);
CREATE INDEX upload_by_stage ON upload (stage_id);

CREATE TABLE speed (
  a INTEGER NOT NULL,  -- may have been removed
  b INTEGER NOT NULL REFERENCES generation ON DELETE CASCADE,
  at TEXT NOT NULL,
  result TEXT NOT NULL
);
CREATE INDEX speed_by_generation ON speed (b);

CREATE VIEW speeds AS
  SELECT b AS generation, a AS against, at AS measured_at, result ->> 'metric' AS metric, result ->> 'command' AS command,
         result ->> 'verdict' AS verdict, result ->> 'ratio' AS ratio, result ->> '$.interval[0]' AS low,
         result ->> '$.interval[1]' AS high, result ->> 'pairs' AS pairs
  FROM speed;

CREATE VIEW jobs AS
  SELECT id AS job, kind, state, generation_id AS generation, exit_status, error, created_at, started_at, finished_at
  FROM job;

CREATE VIEW uploads AS SELECT hash AS upload, received_at, build_ids, samples, state FROM upload;

CREATE VIEW generations AS
  SELECT g.id AS generation, g.status, g.recipe, g.created_at, g.finished_at, g.source_revision,
         g.source_dirty, g.toolchain ->> 'version' AS clang_version, g.options, p.hash AS profile,
         p.kind AS profile_kind, g.build_dir, g.error
  FROM generation g LEFT JOIN profile p ON p.id = g.profile_id;
CREATE VIEW labels AS SELECT name AS label, generation_id AS generation FROM label;
CREATE VIEW stages AS
  SELECT gs.generation_id AS generation, gs.position, gs.name, s.kind, gs.seconds, gs.reused
  FROM generation_stage gs JOIN stage s ON s.id = gs.stage_id;
CREATE VIEW commands AS
  SELECT gs.generation_id AS generation, gs.name AS stage, c.kind, c.directory, c.argv, c.output, c.seconds
  FROM generation_stage gs JOIN command c USING (stage_id);
CREATE VIEW outputs AS
  SELECT g.id AS generation, o.value ->> 'path' AS path, o.value ->> 'kind' AS kind,
         o.value ->> 'bytes' AS bytes, o.value ->> 'hash' AS hash, o.value ->> 'build_id' AS build_id,
         o.value ->> '$.sections.text' AS text, o.value ->> '$.sections.text_hot' AS text_hot,
         o.value ->> '$.sections.text_split' AS text_split,
         o.value ->> '$.sections.text_unlikely' AS text_unlikely
  FROM generation g, json_each(g.report, '$.outputs') o;
CREATE VIEW profile_functions AS
  SELECT g.id AS generation, f.name AS function, f.context, f.checksum, f.context_sensitive, f.total,
         f.maximum, f.counts
  FROM generation g JOIN profile_function f USING (profile_id);
CREATE VIEW profile_counts AS
  SELECT generation, function, context, checksum, context_sensitive, c.key AS counter, c.value AS count
  FROM profile_functions, json_each(counts) c;
CREATE VIEW inline_decisions AS
  SELECT g.id AS generation, d.rowid AS position, iif(d.phase, 'postlink', 'prelink') AS phase,
         CASE d.inliner WHEN 0 THEN 'loader' WHEN 1 THEN 'cgscc' ELSE 'early' END AS inliner,
         iif(d.inlined, 'inlined', 'refused') AS outcome, caller.text AS caller, callee.text AS callee,
         format('%s:%s:%d:%d>%s', file.text, home.text, d.site_line, d."column", callee.text) AS site,
         (SELECT group_concat(format('%s:%d:%d', t.text, f.value ->> 1, f.value ->> 2), ' @ ')
          FROM json_each(d.chain) f CROSS JOIN inline_text t
          WHERE t.stage_id = d.stage_id AND t.id = f.value ->> 0) AS chain,
         file.text AS file, d.line, d."column", unit.text AS unit, d.cost, d.threshold, d.hotness,
         reason.text AS reason, detail.text AS detail
  FROM generation g
  JOIN inline_decision d ON d.stage_id = g.report ->> '$.inlines.record'
  JOIN inline_text caller ON (caller.stage_id, caller.id) = (d.stage_id, d.caller)
  JOIN inline_text callee ON (callee.stage_id, callee.id) = (d.stage_id, d.callee)
  JOIN inline_text home ON (home.stage_id, home.id) = (d.stage_id, d.site_function)
  JOIN inline_text file ON (file.stage_id, file.id) = (d.stage_id, d.file)
  JOIN inline_text unit ON (unit.stage_id, unit.id) = (d.stage_id, d.unit)
  JOIN inline_text reason ON (reason.stage_id, reason.id) = (d.stage_id, d.reason)
  JOIN inline_text detail ON (detail.stage_id, detail.id) = (d.stage_id, d.detail);
)sql";

// A generation gets its exact plan, and a stage's output moves into a member of its result. Of the stages
// of format 1, only the batches of uploads are ever read again: no other has a key that is still made.
constexpr const char* version_2 = R"sql(
ALTER TABLE generation ADD COLUMN plan TEXT;
ALTER TABLE stage ADD COLUMN name TEXT;
ALTER TABLE stage ADD COLUMN inputs TEXT;
CREATE INDEX stage_by_name ON stage (name);
ALTER TABLE generation_stage ADD COLUMN why TEXT;
DROP VIEW stages;
CREATE VIEW stages AS
  SELECT gs.generation_id AS generation, gs.position, gs.name, s.kind, gs.seconds, gs.reused, gs.why
  FROM generation_stage gs JOIN stage s ON s.id = gs.stage_id;
ALTER TABLE command ADD COLUMN reused TEXT NOT NULL DEFAULT 'none';
DROP VIEW commands;
CREATE VIEW commands AS
  SELECT gs.generation_id AS generation, gs.name AS stage, c.kind, c.directory, c.argv, c.output, c.seconds, c.reused
  FROM generation_stage gs JOIN command c USING (stage_id);
ALTER TABLE upload ADD COLUMN content TEXT;  -- the hash of its text, however that was compressed
CREATE UNIQUE INDEX upload_by_content ON upload (content);
CREATE TABLE bisection (
  job_id INTEGER PRIMARY KEY REFERENCES job ON DELETE CASCADE,
  question TEXT NOT NULL,  -- a hash of the two builds and of what judges them
  report TEXT NOT NULL
);
UPDATE stage SET result = json_object('output', json(result)) WHERE id IN (SELECT stage_id FROM upload);
)sql";

// Entry N takes a store from version N to N + 1. A released entry is never edited.
constexpr std::array migrations = {version_1, version_2};
constexpr int current = static_cast<int>(migrations.size());

// A process of the earlier release could no longer open the store, and its jobs would be lost.
void require_unused(const Store& store) {
  for (const fs::path& lock : {store.lock_path("store"), store.daemon_lock()}) {
    if (!fs::exists(lock) || FileLock::try_acquire(lock, LockMode::Exclusive)) continue;
    throw bad_input(fmt::format("the store {} needs an upgrade, but an earlier pgoloop is still using it",
                                store.root().string()),
                    "run 'pgoloop daemon stop', or let its jobs end; queued jobs are kept");
  }
}

int pragma(const Store& store, const std::string& name) {
  return *Sql(store, "PRAGMA " + name).first<int>();
}

}  // namespace

bool needs_migration(const Store& store) {
  const int found = pragma(store, "user_version");
  if (pragma(store, "schema_version") != 0 && pragma(store, "application_id") != application_id) {
    throw bad_input((store.root() / "store.db").string() + " is not a pgoloop store",
                    "choose another with --store");
  }
  if (found > current) {
    throw bad_input(
        fmt::format("the store {} was written by a newer pgoloop (format {}; this one reads up to {})",
                    store.root().string(), found, current),
        "upgrade pgoloop, or use another store with --store");
  }
  return found != current;
}

void migrate(Store& store) {
  if (!needs_migration(store)) return;
  const int found = pragma(store, "user_version");
  if (found > 0 && !store.is_read_only()) require_unused(store);
  store.execute("PRAGMA journal_mode = WAL");
  store.transaction([&] {
    for (int version = found; version < current; ++version) store.execute(migrations.at(version));
    store.execute(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, current));
  });
}

void require_columns(const Store& store) {
  SQLite::Database model(":memory:", SQLite::OPEN_READWRITE);
  for (const char* migration : migrations) model.exec(migration);
  SQLite::Statement columns(model, "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c");
  Sql found(store, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?");
  while (columns.executeStep()) {
    const std::string table = columns.getColumn(0);
    const std::string column = columns.getColumn(1);
    if (!found.with(table, column).next())
      throw damaged_database(store.root(),
                             fmt::format("is damaged: {} has lost its column {}", table, column));
  }
}

}  // namespace pgoloop::store
