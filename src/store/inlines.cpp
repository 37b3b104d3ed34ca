#include "pgoloop/store/inlines.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>

#include <charconv>
#include <unordered_map>

#include "pgoloop/toolchain/symbol_names.hpp"
#include "sql.hpp"

namespace pgoloop::store {
namespace {

// Enough for the index of millions of decisions to be filled without reading it back.
constexpr int cache_kibibytes = 120'000;

// A record's rows are consecutive. Reading them through the index on callees would mean sorting them all.
std::string all_of_record(const Store& store, StageId record) {
  Sql ends(store, "SELECT min(+rowid), max(+rowid) FROM inline_decision WHERE stage_id = ?");
  ends.with(record).next();
  return fmt::format("+stage_id = ?1 AND rowid BETWEEN {} AND {}", ends.get<std::int64_t>(0),
                     ends.get<std::int64_t>(1));
}

// Names make up most of a remark, so each text is stored once for a record, and numbered.
class TextWriter {
 public:
  TextWriter(const Store& store, StageId record)
      : record_(record), insert_(store, "INSERT INTO inline_text VALUES (?, ?, ?, ?, ?)") {}

  int text(const std::string& value) { return number(texts_, value, false); }
  int function(const std::string& symbol) { return number(functions_, symbol, true); }

 private:
  int number(std::unordered_map<std::string, int>& known, const std::string& value, bool is_function) {
    const auto [entry, is_new] = known.try_emplace(value, count_);
    if (!is_new) return entry->second;
    const std::string bare = is_function ? bare_name(value) : value;
    insert_
        .with(record_, count_++, bare, bare == value ? std::nullopt : std::optional(value),
              is_function ? std::optional(base_name(value)) : std::nullopt)
        .run();
    return entry->second;
  }

  StageId record_;
  Sql insert_;
  int count_ = 0;
  std::unordered_map<std::string, int> texts_;
  std::unordered_map<std::string, int> functions_;
};

class TextReader {
 public:
  TextReader(const Store& store, StageId record)
      : record_(record),
        select_(store, "SELECT coalesce(symbol, text) FROM inline_text WHERE stage_id = ? AND id = ?") {}

  const std::string& operator[](int id) {
    const auto [entry, is_new] = known_.try_emplace(id);
    if (is_new) entry->second = select_.with(record_, id).first<std::string>().value_or("");
    return entry->second;
  }

 private:
  StageId record_;
  Sql select_;
  std::unordered_map<int, std::string> known_;  // a query may need ten texts among a million
};

// With numbers for its texts, since a large program has hundreds of thousands.
struct NumberedSite {
  using Key = std::tuple<int, int, int, int, int>;  // file, function, callee, line in the function, column

  Key key;
  int line = 0;
  LtoPhase phase = LtoPhase::Prelink;
  bool inlined = false;
  int reason = 0;
  std::uint64_t hotness = 0;
};

// JSON, for the view: [[function, line, column, discriminator], ...].
void encode_chain(const std::vector<Frame>& chain, TextWriter& texts, std::string& json) {
  json = "[";
  for (const Frame& frame : chain) {
    fmt::format_to(std::back_inserter(json), "{}[{},{},{},{}]", json.size() > 1 ? "," : "",
                   texts.function(frame.function), frame.line, frame.column, frame.discriminator);
  }
  json += "]";
}

std::vector<Frame> decode_chain(const std::string& json, TextReader& texts) {
  std::vector<Frame> chain;
  std::size_t at = 0;
  const auto next = [&] {
    int value = 0;
    at = std::from_chars(json.data() + json.find_first_not_of("[],", at), json.data() + json.size(), value)
             .ptr -
         json.data();
    return value;
  };
  while (json.find_first_not_of("[],", at) != std::string::npos)
    chain.push_back({texts[next()], next(), next(), next()});
  return chain;
}

// A list of numbers for SQL.
std::string functions_named(const Store& store, StageId record, const std::string& typed) {
  Sql rows(store,
           "SELECT id, text FROM inline_text INDEXED BY inline_text_by_base WHERE stage_id = ? AND base = ?");
  Strings ids;
  for (rows.with(record, base_of_typed(typed)); rows.next();) {
    if (is_named(rows.get<std::string>(1), typed)) ids.push_back(rows.get<std::string>(0));
  }
  return "(" + join(ids, ",") + ")";
}

std::string conditions(const Store& store, StageId record, const DecisionFilter& filter) {
  std::string sql;
  if (filter.callee) sql += " AND d.callee IN " + functions_named(store, record, *filter.callee);
  if (filter.caller)
    sql += fmt::format(" AND (d.caller IN {0} OR d.site_function IN {0})",
                       functions_named(store, record, *filter.caller));
  if (filter.file) {
    Sql files(store,
              "SELECT id FROM inline_text WHERE stage_id = ?1 AND base IS NULL AND substr('/' || text, "
              "-length(?2)) = ?2");
    sql += " AND d.file IN (" +
           join(files.with(record, "/" + fs::path(*filter.file).lexically_normal().relative_path().string())
                    .column<std::string>(),
                ",") +
           ")";
  }
  if (filter.phase) sql += fmt::format(" AND d.phase = {}", static_cast<int>(*filter.phase));
  if (filter.inliner) sql += fmt::format(" AND d.inliner = {}", static_cast<int>(*filter.inliner));
  if (filter.inlined) sql += fmt::format(" AND d.inlined = {:d}", *filter.inlined);
  if (!filter.stayed_calls_under) return sql;
  // Postlink's CGSCC inliner has the last word. It may meet a call more than once.
  return sql + R"sql(
    AND d.rowid IN (SELECT max(rowid) FROM inline_decision d WHERE stage_id = ?1 AND phase = 1 AND inliner = 1)sql" +
         sql + R"sql(
                    GROUP BY callee, caller, file, line, "column")
    AND NOT d.inlined AND d.hotness > 0
    AND (d.reason NOT IN (SELECT id FROM inline_text WHERE stage_id = ?1 AND text = 'no-definition')
         OR d.callee IN (SELECT id FROM inline_text WHERE stage_id = ?1 AND text IN
                         (SELECT name FROM profile_function JOIN profile p ON p.id = profile_id WHERE p.hash = ?3))))sql";
}

}  // namespace

void add_decisions(Store& store, StageId record, const DecisionSource& decisions) {
  store.execute(fmt::format("PRAGMA cache_size = -{}", cache_kibibytes));
  store.transaction([&] {
    TextWriter texts(store, record);
    Sql insert(store,
               "INSERT INTO inline_decision VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    std::string chain;
    decisions([&](const InlineDecision& d) {
      encode_chain(d.chain, texts, chain);
      insert
          .with(record, d.phase, d.inliner, d.inlined, texts.text(d.unit), texts.function(d.caller),
                texts.function(d.callee), texts.text(d.file), d.line, d.site.column,
                texts.function(d.site.function), d.site.line, chain, d.cost, d.threshold, d.hotness,
                texts.text(d.reason), texts.text(d.detail))
          .run();
    });
  });
}

DecisionSource decisions(const Store& store, StageId record, const DecisionFilter& filter,
                         DecisionOrder order, std::int64_t limit) {
  const std::string of_record = filter.callee ? "stage_id = ?1" : all_of_record(store, record);
  const std::string sql =
      std::string("SELECT * FROM inline_decision d WHERE ") + of_record + conditions(store, record, filter) +
      (order == DecisionOrder::HottestFirst ? " ORDER BY hotness DESC, rowid" : " ORDER BY rowid") +
      " LIMIT ?2";
  return [&store, record, sql, limit, profile = filter.stayed_calls_under](const DecisionVisitor& visit) {
    using Number = std::optional<std::int64_t>;
    TextReader texts(store, record);
    Sql row(store, sql);
    const auto text = [&](int column) -> const std::string& { return texts[row.get<int>(column)]; };
    // One for all rows, so that its strings keep their room.
    InlineDecision d;
    for (profile ? row.with(record, limit, *profile) : row.with(record, limit); row.next();) {
      d.phase = row.get<LtoPhase>(1);
      d.inliner = row.get<Inliner>(2);
      d.inlined = row.get<bool>(3);
      d.unit = text(4);
      d.caller = text(5);
      d.callee = text(6);
      d.file = text(7);
      d.line = row.get<int>(8);
      d.site.column = row.get<int>(9);
      d.site.function = text(10);
      d.site.line = row.get<int>(11);
      d.chain = decode_chain(row.get<std::string>(12), texts);
      d.cost = row.get<Number>(13);
      d.threshold = row.get<Number>(14);
      d.hotness = row.get<std::optional<std::uint64_t>>(15);
      d.reason = text(16);
      d.detail = text(17);
      visit(d);
    }
  };
}

DecisionSource decisions_by_site(const Store& store, StageId record) {
  Sql row(store,
          R"(SELECT file, site_function, callee, site_line, "column", phase, inlined, hotness, reason, line )"
          "FROM inline_decision WHERE " +
              all_of_record(store, record) + " ORDER BY rowid");
  std::vector<NumberedSite> sites;
  llvm::DenseMap<NumberedSite::Key, std::uint32_t> positions;
  for (row.with(record); row.next();) {
    const NumberedSite::Key key(row.get<int>(0), row.get<int>(1), row.get<int>(2), row.get<int>(3),
                                row.get<int>(4));
    const auto [position, is_new] = positions.try_emplace(key, sites.size());
    if (is_new) sites.push_back({key, row.get<int>(9)});
    NumberedSite& site = sites[position->second];
    site.hotness = std::max(site.hotness, row.get<std::uint64_t>(7));
    const auto phase = row.get<LtoPhase>(5);
    const bool inlined = row.get<bool>(6);
    if (site.inlined && (!inlined || phase > site.phase)) continue;
    site.phase = phase;
    site.inlined = inlined;
    site.reason = row.get<int>(8);
  }
  // They are numbered from 0, without gaps.
  Strings texts = Sql(store, "SELECT coalesce(symbol, text) FROM inline_text WHERE stage_id = ? ORDER BY id")
                      .with(record)
                      .column<std::string>();
  return [sites = std::move(sites), texts = std::move(texts)](const DecisionVisitor& visit) {
    InlineDecision d;
    for (const NumberedSite& site : sites) {
      const auto& [file, function, callee, line, column] = site.key;
      d.phase = site.phase;
      d.inlined = site.inlined;
      d.callee = texts.at(callee);
      d.file = texts.at(file);
      d.line = site.line;
      d.site.function = texts.at(function);
      d.site.line = line;
      d.site.column = column;
      d.hotness = site.hotness;
      d.reason = texts.at(site.reason);
      visit(d);
    }
  };
}

Strings function_names(const Store& store, StageId record) {
  return Sql(store, "SELECT DISTINCT base FROM inline_text WHERE stage_id = ? AND base IS NOT NULL")
      .with(record)
      .column<std::string>();
}

}  // namespace pgoloop::store
