#include "pgoloop/store/speeds.hpp"

#include "sql.hpp"

namespace pgoloop::store {

void add_speed(Store& store, GenerationId a, GenerationId b, const SpeedReport& speed) {
  Sql(store, "INSERT INTO speed VALUES (?, ?, " + sql_now + ", ?)").with(a, b, Document::of(speed)).run();
}

std::optional<SpeedReport> last_speed(const Store& store, std::optional<GenerationId> a, GenerationId b) {
  Sql row(store,
          "SELECT result, a FROM speed WHERE b = ? AND a = coalesce(?, a) ORDER BY rowid DESC LIMIT 1");
  if (!row.with(b, a).next()) return std::nullopt;
  auto speed = row.get<Document>(0).as<SpeedReport>();
  speed.against = row.get<GenerationId>(1);
  return speed;
}

}  // namespace pgoloop::store
