#include "pgoloop/support/document.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <nlohmann/json.hpp>

#include "pgoloop/support/error.hpp"

namespace pgoloop {
namespace {

constexpr int max_depth = 32;
constexpr const char* damaged_hint = "it is damaged, or pgoloop did not write it";

}  // namespace

void Fields::expect(bool has_right_type) const {
  if (has_right_type) return;
  throw bad_input(fmt::format("'{}' cannot be of the type {}", printable(name_), node_->type_name()),
                  damaged_hint);
}

bool Fields::is_null() const {
  return node_->is_null();
}

void Fields::expect_object() {
  if (!reads() && node_->is_null()) *node_ = Json::object();
  expect(node_->is_object());
}

std::size_t Fields::expect_list(std::size_t size) {
  if (!reads()) *node_ = Json::array_t(size);
  expect(node_->is_array());
  return node_->size();
}

Strings Fields::member_names() const {
  Strings names;
  for (const auto& [name, value] : node_->get_ref<const Json::object_t&>()) names.push_back(name);
  return names;
}

std::optional<Fields> Fields::member(std::string_view name) {
  expect_object();
  const std::string key(name);
  if (reads() && !node_->contains(key)) return std::nullopt;
  return Fields((*node_)[key], mode_, name);
}

// Unlike member() it does not look for the name first, which would make a large map quadratic.
Fields Fields::new_member(const std::string& name) {
  return {node_->get_ref<Json::object_t&>().emplace_back(name, Json()).second, mode_, name};
}

Fields Fields::element(std::size_t index) {
  expect(index < node_->size());
  return {(*node_)[index], mode_, name_};
}

void Fields::leaf(bool& value) {
  if (!reads()) *node_ = value;
  expect(node_->is_boolean());
  if (reads()) value = node_->get<bool>();
}

void Fields::leaf(std::int64_t& value) {
  if (!reads()) *node_ = value;
  expect(node_->is_number_integer());
  if (reads()) value = node_->get<std::int64_t>();
}

void Fields::leaf(std::uint64_t& value) {
  if (!reads()) *node_ = value;
  expect(node_->is_number_unsigned());
  if (reads()) value = node_->get<std::uint64_t>();
}

void Fields::leaf(double& value) {
  if (!reads()) *node_ = value;
  expect(node_->is_number());
  if (reads()) value = node_->get<double>();
}

void Fields::leaf(std::string& value) {
  if (!reads()) {
    const bool needs_hex = mode_ == Mode::WriteExactly && !llvm::json::isUTF8(value);
    *node_ = needs_hex ? Json{{"hex", llvm::toHex(value)}} : Json(value);
  } else if (node_->contains("hex")) {
    std::string hex;
    (*this)("hex", hex);
    expect(llvm::tryGetFromHex(hex, value));
  } else {
    expect(node_->is_string());
    value = node_->get<std::string>();
  }
}

void Fields::leaf(fs::path& value) {
  std::string text = value;
  leaf(text);
  if (reads()) value = text;
}

void Fields::leaf(Hash& value) {
  leaf(value.hex);
}

void Fields::leaf(Document& value) {
  if (reads()) {
    value.json() = *node_;
  } else {
    *node_ = value.json();
  }
}

Document::Document() : json_(std::make_unique<Json>(Json::object())) {}

Document::Document(std::initializer_list<Member> members) : Document() {
  for (const Member& member : members) (*json_)[member.name] = *member.value.json_;
}

Document::Document(const Document& other) : json_(std::make_unique<Json>(*other.json_)) {}

Document& Document::operator=(const Document& other) {
  if (this != &other) *json_ = *other.json_;
  return *this;
}

Document::~Document() = default;

Document Document::null() {
  Document document;
  *document.json_ = nullptr;
  return document;
}

Document Document::parse(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth >= max_depth) throw bad_input("the JSON is nested too deeply", damaged_hint);
    return true;
  };
  Document document;
  try {
    *document.json_ = Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    throw bad_input(printable(error.what()), damaged_hint);
  }
  return document;
}

void Document::add(const Document& members) {
  if (!members.json_->is_object()) throw bad_input("the JSON is not an object", damaged_hint);
  json_->update(*members.json_);
}

std::string Document::text(int indent) const {
  return json_->dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string Document::word() const {
  if (json_->is_string()) return json_->get<std::string>();
  return json_->is_null() ? "-" : text();
}

bool Document::operator==(const Document& other) const {
  return *json_ == *other.json_;
}

}  // namespace pgoloop
