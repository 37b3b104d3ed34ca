#include "pgoloop/support/web_address.hpp"

#include <regex>

namespace pgoloop {

std::optional<WebAddress> parse_web_address(const std::string& url) {
  // std::regex recurses for each character.
  constexpr std::size_t max_length = 2000;
  const std::regex form(R"((https?://(?:\[[0-9a-fA-F:]+\]|[\w.-]+)(?::\d{1,5})?)((?:/[^?#\s]*?)??)/?)");
  std::smatch parts;
  if (url.size() > max_length || !std::regex_match(url, parts, form)) return std::nullopt;
  return WebAddress{parts[1], parts[2]};
}

}  // namespace pgoloop
