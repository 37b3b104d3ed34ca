#include "pgoloop/store/profiles.hpp"

#include <fmt/core.h>

#include "sql.hpp"

namespace pgoloop::store {
namespace {

// Written by hand because an ordered JSON object takes quadratic time to fill. Keys are numerals.
std::string counts_as_json(const FunctionRecord& function) {
  std::string text;
  for (const auto& [key, count] : function.counts) {
    if (count != 0) text += fmt::format(R"({}"{}":{})", text.empty() ? "" : ",", key, count);
  }
  return "{" + text + "}";
}

}  // namespace

StoredProfile add_profile(Store& store, const fs::path& file, ProfileKind kind,
                          const std::function<void(const FunctionVisitor&)>& read) {
  const Hash hash = store.put_object(file);
  store.transaction([&] {
    const auto id =
        Sql(store, "INSERT OR IGNORE INTO profile (hash, kind, bytes) VALUES (?, ?, ?) RETURNING id")
            .with(hash, name_of(kind), fs::file_size(file))
            .first<std::int64_t>();
    if (!id) return;
    Sql insert(store, "INSERT INTO profile_function VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    read([&](const FunctionRecord& function) {
      insert
          .with(*id, function.name, function.context, fmt::format("{:#018x}", function.checksum),
                function.context_sensitive, function.total, function.maximum, counts_as_json(function))
          .run();
    });
  });
  return {hash, kind};
}

}  // namespace pgoloop::store
