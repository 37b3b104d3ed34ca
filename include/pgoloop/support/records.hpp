// A format that is quick to append to and to read, for programs that cannot afford JSON. A record is
// "key=value" fields, each ended by a NUL, and an empty field ends the record. A list repeats its key.
//
// A struct takes part through a member fields(visit) that calls visit("key", member) for each member.
#pragma once

#include <array>
#include <charconv>
#include <utility>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::records {

template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <typename T>
void write_field(std::string& out, std::string_view key, const T& value) {
  if constexpr (List<T>) {
    for (const auto& each : value) write_field(out, key, each);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.append(key).append("=").append(value).push_back('\0');
  } else {
    std::array<char, 32> digits = {};
    std::to_chars(digits.begin(), digits.end() - 1, static_cast<double>(value));
    write_field(out, key, std::string(digits.data()));
  }
}

template <typename T>
void read_field(std::string_view text, T& value) {
  if constexpr (List<T>) {
    read_field(text, value.emplace_back());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text;
  } else {
    double number = 0;
    std::from_chars(text.begin(), text.end(), number);
    value = static_cast<T>(number);
  }
}

template <typename Record>
std::string encode(Record record) {
  std::string out;
  record.fields([&](std::string_view key, const auto& value) { write_field(out, key, value); });
  return out + '\0';
}

// Takes text in pieces of any size, and gives each record to `visit` as soon as it is whole.
template <typename Record>
class Reader {
 public:
  void add(std::string_view text, const std::function<void(Record)>& visit) {
    for (std::size_t end = text.find('\0'); end != std::string_view::npos; end = text.find('\0')) {
      field_ += text.substr(0, end);
      text.remove_prefix(end + 1);
      if (field_.empty()) visit(std::exchange(record_, {}));
      take_field();
    }
    field_ += text;
  }

 private:
  void take_field() {
    const std::string_view field = field_;
    const std::string_view key = field.substr(0, field.find('='));
    record_.fields([&](std::string_view name, auto& value) {
      if (name == key && key.size() < field.size()) read_field(field.substr(key.size() + 1), value);
    });
    field_.clear();
  }

  Record record_;
  std::string field_;
};

// Nothing unless the text has a whole record.
template <typename Record>
std::optional<Record> decode(std::string_view text) {
  std::optional<Record> found;
  Reader<Record>().add(text, [&](Record record) { found = std::move(record); });
  return found;
}

// A last record that was cut short is left out.
template <typename Record>
void for_each(const fs::path& file, const std::function<void(Record)>& visit) {
  Reader<Record> reader;
  for_each_block(file, [&](std::string_view block) { reader.add(block, visit); });
}

}  // namespace pgoloop::records
