// The names that generations go by.
#include <fmt/core.h>

#include "pgoloop/store/generations.hpp"
#include "pgoloop/support/error.hpp"
#include "sql.hpp"

namespace pgoloop::store {
namespace {

constexpr std::size_t max_label_bytes = 200;

bool is_number(const std::string& name) {
  return !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
}

std::optional<GenerationId> labelled(const Store& store, const std::string& name) {
  return Sql(store, "SELECT generation_id FROM label WHERE name = ?").with(name).first<GenerationId>();
}

std::string hint_for_unknown(const Store& store, const std::string& name) {
  Strings names = Sql(store, "SELECT name FROM label").column<std::string>();
  append(names, {"latest", "previous"});
  const auto match = is_number(name) ? std::nullopt : nearest(name, names);
  return match && *match != name ? fmt::format("did you mean '{}'?", *match)
                                 : "'pgoloop list' shows the generations";
}

}  // namespace

std::optional<GenerationId> find_generation(const Store& store, const std::string& name) {
  if (name == "latest" || name == "previous") {
    return Sql(store,
               "SELECT id FROM generation WHERE recency IS NOT NULL ORDER BY recency DESC LIMIT 1 OFFSET ?")
        .with(name == "latest" ? 0 : 1)
        .first<GenerationId>();
  }
  if (!is_number(name)) return labelled(store, name);
  return Sql(store, "SELECT id FROM generation WHERE id = ?").with(name).first<GenerationId>();
}

GenerationId resolve_generation(const Store& store, const std::string& name) {
  if (const auto found = find_generation(store, name)) return *found;
  const bool relative = name == "latest" || name == "previous";
  throw bad_input(relative ? fmt::format("there is no {} successful generation", name)
                           : fmt::format("there is no generation '{}'", printable(name)),
                  hint_for_unknown(store, name));
}

Generation load_generation(const Store& store, const std::string& name) {
  return load_generation(store, resolve_generation(store, name));
}

void check_label_name(const std::string& name) {
  if (name.empty() || name.size() > max_label_bytes || is_number(name) || name == "latest" ||
      name == "previous" || name.starts_with('-') || printable(name) != name) {
    throw bad_input(
        fmt::format("'{}' cannot be a label", printable(name.substr(0, max_label_bytes))),
        fmt::format("use up to {} printable characters; not a number, 'latest', 'previous' or a leading dash",
                    max_label_bytes));
  }
}

std::optional<GenerationId> set_label(Store& store, const std::string& name, GenerationId generation) {
  check_label_name(name);
  std::optional<GenerationId> before;
  store.transaction([&] {
    if (const Generation found = load_generation(store, generation); !found.succeeded()) {
      throw bad_input(
          fmt::format("generation {} has the status '{}'", number(generation), name_of(found.status)),
          "only a successful generation can be labelled");
    }
    before = labelled(store, name);
    Sql(store, "INSERT OR REPLACE INTO label VALUES (?, ?)").with(name, generation).run();
  });
  return before;
}

GenerationId remove_label(Store& store, const std::string& name) {
  const auto had =
      Sql(store, "DELETE FROM label WHERE name = ? RETURNING generation_id").with(name).first<GenerationId>();
  if (!had)
    throw bad_input(fmt::format("there is no label '{}'", printable(name)), hint_for_unknown(store, name));
  return *had;
}

}  // namespace pgoloop::store
