#include "pgoloop/support/json.hpp"

namespace pgoloop {

std::string to_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text) {
  return Json::parse(text);
}

}  // namespace pgoloop
