// Which lines of a replay file can bear on a module: only those about a function whose body it has. A change
// to the others then leaves its cached actions valid.
#pragma once

#include <unordered_map>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::shim {

// All of them if the file is no bitcode.
std::string lines_for_bitcode(std::string_view lines, const fs::path& bitcode);

// What a ThinLTO backend imports is known only once it has run. These are the functions whose bodies it
// defined or looked at, with spaces between them.
std::string functions_of_backend(const fs::path& object, const fs::path& remarks);

class LinesByFunction {
 public:
  explicit LinesByFunction(std::string_view lines);

  Hash digest_for(std::string_view functions) const;

 private:
  std::unordered_map<std::string, std::string> lines_;
};

}  // namespace pgoloop::shim
