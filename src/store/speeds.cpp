#include "pgoloop/store/speeds.hpp"

#include "sql.hpp"

namespace pgoloop::store {

void add_speed(Store& store, GenerationId a, GenerationId b, const Json& speed) {
  Sql(store, "INSERT INTO speed VALUES (?, ?, " + sql_now + ", ?)").with(a, b, speed).run();
}

Json last_speed(const Store& store, std::optional<GenerationId> a, GenerationId b) {
  Sql row(store,
          "SELECT json_set(result, '$.against', a) FROM speed WHERE b = ? AND a = coalesce(?, a) ORDER BY "
          "rowid DESC LIMIT 1");
  return row.with(b, a).next() ? row.get<Json>(0) : Json();
}

}  // namespace pgoloop::store
