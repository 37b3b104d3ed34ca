#include "pgoloop/store/speeds.hpp"

#include "sql.hpp"

namespace pgoloop::store {

void add_speed(Store& store, GenerationId a, GenerationId b, const SpeedReport& speed) {
  Sql(store, "INSERT INTO speed VALUES (?, ?, " + sql_now + ", ?)").with(a, b, Document::of(speed)).run();
}

std::optional<SpeedReport> last_speed(const Store& store, GenerationId a, GenerationId b) {
  Sql row(store,
          "SELECT result, a FROM speed WHERE (a = ?1 AND b = ?2) OR (a = ?2 AND b = ?1) ORDER BY rowid DESC "
          "LIMIT 1");
  if (!row.with(a, b).next()) return std::nullopt;
  auto speed = row.get<Document>(0).as<SpeedReport>();
  if (row.get<GenerationId>(1) != a) speed = reversed(speed);
  speed.against = a;
  return speed;
}

std::vector<StoredSpeed> recent_speeds(const Store& store, std::int64_t limit) {
  Sql row(store, "SELECT a, b, result FROM speed ORDER BY rowid DESC LIMIT ?");
  std::vector<StoredSpeed> speeds;
  for (row.with(limit); row.next();)
    speeds.push_back(
        {row.get<GenerationId>(0), row.get<GenerationId>(1), row.get<Document>(2).as<SpeedReport>()});
  return speeds;
}

}  // namespace pgoloop::store
