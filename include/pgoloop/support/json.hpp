#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/json_fwd.hpp"

namespace pgoloop {

// Bytes that are not UTF-8, as in a compiler's message, become U+FFFD.
std::string to_text(const Json& value, int indent = -1);
Json parse_json(std::string_view text);

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace pgoloop
