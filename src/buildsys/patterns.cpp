#include "patterns.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace pgoloop::buildsys {

bool any_contains(const Strings& words, std::string_view part) {
  return std::ranges::any_of(words, [&](const std::string& word) { return contains(word, part); });
}

Strings matches(const std::string& pattern, const std::string& text) {
  const llvm::Regex expression(pattern, llvm::Regex::Newline);
  Strings found;
  llvm::SmallVector<llvm::StringRef> groups;
  for (llvm::StringRef rest = text; expression.match(rest, &groups);) {
    found.push_back(groups[1].str());
    rest = rest.substr(groups[0].end() - rest.begin());
  }
  return found;
}

}  // namespace pgoloop::buildsys
