#include "lexer.hpp"

#include <algorithm>
#include <cctype>

std::vector<std::string> tokenize(const std::string& source) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; };
  std::vector<std::string> tokens;
  for (auto at = source.begin(); at != source.end();) {
    auto end = at + 1;
    if (in_word(*at)) end = std::find_if_not(at, source.end(), in_word);
    if (*at == '"') end = std::min(std::find(end, source.end(), '"'), source.end() - 1) + 1;
    if (*at == '=' && end != source.end() && *end == '=') ++end;
    if (std::isspace(static_cast<unsigned char>(*at)) == 0) tokens.emplace_back(at, end);
    at = end;
  }
  tokens.emplace_back();
  return tokens;
}
