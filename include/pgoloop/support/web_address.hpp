#pragma once

#include <optional>
#include <string>

namespace pgoloop {

struct WebAddress {
  std::string origin;  // "https://host:port"
  std::string path;    // without a slash at its end
};

// Nothing unless it is an HTTP or HTTPS URL with no user, query or fragment.
std::optional<WebAddress> parse_web_address(const std::string& url);

}  // namespace pgoloop
