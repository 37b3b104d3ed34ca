#pragma once

#include <set>

#include "pgoloop/support/files.hpp"

namespace pgoloop::reference {

struct ObjectSymbols {
  std::set<std::string> defined;
  // Inline functions and the like, of which each file that needs one has a copy.
  std::set<std::string> shared_copies;
  // Defined, and referred to by the object itself.
  std::set<std::string> self_used;
  std::set<std::string> sections;
};

// Empty unless the file is an ELF object.
ObjectSymbols read_object_symbols(const fs::path& file);

}  // namespace pgoloop::reference
