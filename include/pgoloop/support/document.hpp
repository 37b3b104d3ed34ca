// Turns typed values into JSON and back, for the store, the terminal and HTTP.
//
// A struct takes part by listing its members once, for both directions:
//
//   struct Reach {
//     fs::path path;
//     bool ran = false;
//
//     void fields(auto& field) {
//       field("path", path);
//       field("ran", ran);
//     }
//   };
//
// An enum is written as a word if there is a names_of() for it, and otherwise as a number. The JSON
// library takes seconds to compile in each file that includes it, so this header keeps it out of sight.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/json_fwd.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

class Document;

template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

// A place in a JSON document, from which values are read or to which they are written.
class Fields {
 public:
  enum class Mode {
    Read,
    // For people and their scripts: bytes that are not UTF-8 become U+FFFD when this is printed.
    Write,
    // For pgoloop to read again: a string that is not UTF-8 becomes {"hex": "..."}.
    WriteExactly,
  };

  Fields(Json& node, Mode mode, std::string_view name = "the document")
      : node_(&node), mode_(mode), name_(name) {}

  bool reads() const { return mode_ == Mode::Read; }

  // Reading leaves `value` as it is if the member is absent, so that older documents stay readable.
  template <typename T>
  void operator()(std::string_view name, T& value) {
    if (std::optional<Fields> place = member(name)) place->walk(value);
  }

  // A member that is left out when it is empty, where others are written as null.
  template <typename T>
  void if_set(std::string_view name, std::optional<T>& value) {
    if (reads() || value) (*this)(name, value);
  }

  // A member that follows from the others, so it is only written.
  template <typename T>
  void derived(std::string_view name, T value) {
    if (!reads()) (*this)(name, value);
  }

  // Nothing if it is to be read, and is absent.
  std::optional<Fields> member(std::string_view name);

  template <typename T>
  void walk(T& value) {
    if constexpr (requires { this->leaf(value); }) {
      leaf(value);
    } else if constexpr (requires { value.fields(*this); }) {
      expect_object();
      value.fields(*this);
    } else if constexpr (std::is_enum_v<T>) {
      walk_enum(value);
    } else if constexpr (std::integral<T>) {
      std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t> wide = value;
      leaf(wide);
      if (reads()) value = static_cast<T>(wide);
    } else if constexpr (Optional<T>) {
      walk_optional(value);
    } else if constexpr (requires { typename T::mapped_type; }) {
      walk_map(value);
    } else if constexpr (requires { typename T::key_type; }) {
      walk_set(value);
    } else {
      walk_list(value);
    }
  }

 private:
  template <typename T>
  void walk_enum(T& value) {
    if constexpr (requires { names_of(value); }) {
      std::string word = reads() ? "" : name_of(value);
      leaf(word);
      if (reads()) value = named<T>(word, name_);
    } else {
      auto number = static_cast<std::int64_t>(value);
      leaf(number);
      if (reads()) value = static_cast<T>(number);
    }
  }

  template <typename T>
  void walk_optional(std::optional<T>& value) {
    if (reads()) value = is_null() ? std::optional<T>() : std::optional<T>(T());
    if (value) walk(*value);
  }

  template <typename Map>
  void walk_map(Map& map) {
    expect_object();
    if (reads()) {
      map.clear();
      for (const std::string& name : member_names()) (*this)(name, map[name]);
      return;
    }
    for (auto& [name, value] : map) new_member(name).walk(value);
  }

  template <typename Set>
  void walk_set(Set& set) {
    std::vector<typename Set::value_type> list(set.begin(), set.end());
    walk_list(list);
    if (reads()) set = Set(list.begin(), list.end());
  }

  template <typename List>
  void walk_list(List& list) {
    const std::size_t size = expect_list(list.size());
    if constexpr (requires { list.resize(size); }) {
      if (reads()) list = List(size);
    }
    std::size_t index = 0;
    for (auto& value : list) element(index++).walk(value);
  }

  void leaf(bool& value);
  void leaf(std::int64_t& value);
  void leaf(std::uint64_t& value);
  void leaf(double& value);
  void leaf(std::string& value);
  void leaf(fs::path& value);
  void leaf(Hash& value);
  void leaf(Document& value);

  bool is_null() const;
  void expect(bool has_right_type) const;
  void expect_object();
  // Gives the size of the list: the one found when reading, else `size`.
  std::size_t expect_list(std::size_t size);
  Strings member_names() const;
  Fields new_member(const std::string& name);
  Fields element(std::size_t index);

  Json* node_;
  Mode mode_;
  std::string name_;  // for messages
};

// Any JSON value. It starts as an empty object.
class Document {
 public:
  struct Member;

  Document();
  Document(std::initializer_list<Member> members);
  Document(const Document& other);
  Document& operator=(const Document& other);
  ~Document();

  template <typename T>
  static Document of(const T& value, Fields::Mode mode = Fields::Mode::Write) {
    Document document = null();
    if constexpr (std::is_convertible_v<const T&, const char*>) {
      std::string text = value;
      document.fields(mode).walk(text);
    } else {
      // One list of members serves both directions, so it cannot be const. Writing changes nothing.
      document.fields(mode).walk(const_cast<T&>(value));
    }
    return document;
  }
  static Document null();
  // Bad input if it is not JSON, or is nested deeply enough to exhaust the stack.
  static Document parse(std::string_view text);

  // Bad input if a member has the wrong type.
  template <typename T>
  T as() const {
    T value{};
    reader().walk(value);
    return value;
  }
  // `otherwise` if there is no such member.
  template <typename T>
  T get(std::string_view name, T otherwise = {}) const {
    reader()(name, otherwise);
    return otherwise;
  }
  // Adds the members of an object, in place of any of the same names.
  void add(const Document& members);

  // Bytes that are not UTF-8, as in a compiler's message, become U+FFFD.
  std::string text(int indent = -1) const;
  // A string as it is, "-" for null, and anything else as JSON.
  std::string word() const;
  bool operator==(const Document& other) const;

  Fields fields(Fields::Mode mode) { return {*json_, mode}; }
  Fields reader() const { return {*json_, Fields::Mode::Read}; }
  Json& json() { return *json_; }

 private:
  std::unique_ptr<Json> json_;
};

struct Document::Member {
  template <typename T>
  Member(std::string member_name, const T& member_value)
      : name(std::move(member_name)), value(Document::of(member_value)) {}

  std::string name;
  Document value;
};

// The form in which the store keeps a value that only pgoloop reads.
template <typename T>
std::string exact_text(const T& value) {
  return Document::of(value, Fields::Mode::WriteExactly).text();
}

}  // namespace pgoloop
