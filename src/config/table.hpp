// Typed reading of a TOML table, where every complaint has a file and a line.
#pragma once

#include <toml++/toml.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::config {

toml::table parse_file(const fs::path& file);
toml::table parse_text(std::string_view text, const std::string& origin);

// Each read leaves its target alone if the key is absent.
class Table {
 public:
  Table(const toml::table& table, std::string title) : table_(&table), title_(std::move(title)) {}

  void read(const char* key, std::string& target);
  void read(const char* key, bool& target);
  void read(const char* key, Strings& target);
  void read(const char* key, std::map<std::string, std::string>& target);
  void read(const char* key, int& target, double least, double most);
  void read(const char* key, double& target, double least, double most);
  // A number of seconds, or a string such as "15m".
  void read_duration(const char* key, double& target);
  void read_duration(const char* key, std::optional<double>& target);
  // A number of bytes, or a string such as "20GB".
  void read_size(const char* key, std::optional<std::uint64_t>& target);
  void read_choice(const char* key, std::string& target, const Strings& choices);

  template <typename T, typename... Limits>
  void read(const char* key, std::optional<T>& target, Limits... limits) {
    T value{};
    read(key, value, limits...);
    if (has(key)) target = value;
  }

  // Empty if it is absent.
  Table table(const char* key);
  // [[key]], or a single [key].
  std::vector<Table> tables(const char* key);

  bool has_boolean(const char* key) const { return has(key) && table_->get(key)->is_boolean(); }
  bool has_string(const char* key) const { return has(key) && table_->get(key)->is_string(); }
  bool has(const char* key) const { return table_->contains(key); }
  // "pgoloop.toml:12": the key's line, else the table's.
  std::string place(const char* key) const;
  Error error(const char* key, const std::string& problem, const std::string& hint) const;
  // Refuses the keys that nobody asked for. One of `top_level` is said to be in the wrong place.
  void finish(const Strings& top_level = {}) const;

 private:
  const toml::node* ask(const char* key);
  Error wrong_type(const char* key, const toml::node& found, const std::string& wanted,
                   const std::string& example) const;
  std::string string_of(const char* key, const toml::node& node, const std::string& wanted,
                        const std::string& example) const;

  const toml::table* table_;
  std::string title_;
  Strings known_;
};

}  // namespace pgoloop::config
