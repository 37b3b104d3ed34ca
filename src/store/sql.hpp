#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "pgoloop/store/store.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop::store {

// `what` goes after the file's name, as in "is empty".
Damage damaged_database(const fs::path& root, const std::string& what);

int system_error_of(const Store& store);
// An Error that names the cause, in place of SQLite's own words.
[[noreturn]] void throw_in_plain_words(const fs::path& root, const SQLite::Exception& error,
                                       int system_error);

auto in_plain_words(const Store& store, const auto& work) {
  try {
    return work();
  } catch (const SQLite::Exception& error) {
    throw_in_plain_words(store.root(), error, system_error_of(store));
  }
}

// A prepared statement. Users' text only ever reaches SQL as a bound value.
class Sql {
 public:
  Sql(const Store& store, const std::string& text)
      : store_(store),
        statement_(in_plain_words(store, [&] { return SQLite::Statement(store.database(), text); })) {}

  template <typename... Values>
  Sql& with(const Values&... values) {
    statement_.reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  bool next() {
    return in_plain_words(store_, [this] { return statement_.executeStep(); });
  }
  // For a statement that gives no rows.
  void run() {
    in_plain_words(store_, [this] { return statement_.exec(); });
  }

  template <typename T>
  T get(int index) const {
    const SQLite::Column column = statement_.getColumn(index);
    if constexpr (requires(T maybe) { maybe.has_value(); }) {
      return column.isNull() ? T() : T(get<typename T::value_type>(index));
    } else if constexpr (std::is_same_v<T, Document>) {
      return Document::parse(column.getString());
    } else if constexpr (std::is_floating_point_v<T>) {
      return column.getDouble();
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(column.getInt64());
    } else {
      return T{column.getString()};
    }
  }

  // The first column of every row.
  template <typename T>
  std::vector<T> column() {
    std::vector<T> values;
    while (next()) values.push_back(get<T>(0));
    return values;
  }

  template <typename T>
  std::optional<T> first() {
    const std::vector<T> values = column<T>();
    return values.empty() ? std::nullopt : std::optional<T>(values.front());
  }

 private:
  template <typename T>
  void bind(int index, const T& value) {
    if constexpr (requires { value.has_value(); }) {
      value ? bind(index, *value) : statement_.bind(index);
    } else if constexpr (std::is_same_v<T, Document>) {
      statement_.bind(index, value.text());
    } else if constexpr (std::is_same_v<T, Hash>) {
      statement_.bind(index, value.hex);
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      // SQLite's integers are signed; a saturated counter must not turn negative.
      statement_.bind(index, static_cast<std::int64_t>(std::min<T>(value, INT64_MAX)));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      statement_.bind(index, static_cast<std::int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      statement_.bind(index, value);
    } else {
      statement_.bind(index, std::string(value));
    }
  }

  const Store& store_;
  SQLite::Statement statement_;
};

// The time as every table spells it.
inline const std::string sql_now = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')";

// The seconds since the time in a column.
inline std::string sql_age(const std::string& column) {
  return "(julianday('now') - julianday(" + column + ")) * 86400";
}

// Bad input if it is no store, or a newer one.
bool needs_migration(const Store& store);
void migrate(Store& store);
// Throws Damage if a column of ours is missing. Users may have added their own.
void require_columns(const Store& store);

}  // namespace pgoloop::store
