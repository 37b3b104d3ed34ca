#pragma once

#include <map>
#include <set>
#include <string>

#include "pgoloop/support/files.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

// The suffixes that functions have in one build. LLVM's replay matches names exactly.
class Spellings {
 public:
  void add_symbol(const std::string& symbol);
  // Its static functions, under the names that ThinLTO would give them too. Other files add nothing.
  // From then on, a `placeholder` that is not empty takes the place of the suffix of those names.
  void add_object(const fs::path& bitcode, const std::string& placeholder);

  // As debug information has it, and so a chain: never with ".llvm.N".
  Strings in_frames(const std::string& name) const;
  Strings as_symbols(const std::string& name) const;
  std::string with_placeholder(const std::string& symbol) const;

 private:
  std::map<std::string, std::set<std::string>> by_bare_name_;
  std::map<std::string, std::string> placeholders_;  // by suffix
};

}  // namespace pgoloop::inlining
