// Where the settings under [runtime] would change what a program does, or would do nothing.
#pragma once

#include <optional>
#include <set>

#include "pgoloop/reference/interface.hpp"
#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/toolchain/runtime.hpp"

namespace pgoloop::reference {

// What the rules need to know of an output.
struct LinkedFile {
  std::string name;
  BinaryKind kind = BinaryKind::Executable;
  Interface interface;
  std::set<std::string> allocation_functions;  // that it defines, exported or not
  // The libraries that are loaded with it, by name, and those which each of them needs.
  std::map<std::string, Strings> libraries;
  Strings libraries_with_malloc;  // among those, apart from the C library
};

// Reads each needed library once, since hundreds of outputs may need the same large one.
class LinkedFileReader {
 public:
  LinkedFile read(const fs::path& file, const std::string& name, BinaryKind kind);

 private:
  struct Library {
    Strings needed;
    bool exports_malloc = false;
  };
  const Library& library_at(const fs::path& path);

  std::map<fs::path, Library> libraries_;
};

// By its mangled name: a part of the standard library, or of the support for exceptions and type information.
bool belongs_to_cxx_runtime(const std::string& symbol);

struct RuntimeObjection {
  std::string setting;  // "allocator"
  std::string reason;
};

// The outputs may have been built with the settings or without.
std::optional<RuntimeObjection> why_unsafe(const RuntimeSettings& settings,
                                           const std::vector<LinkedFile>& outputs);
// They were built with the settings.
std::optional<RuntimeObjection> why_idle(const RuntimeSettings& settings,
                                         const std::vector<LinkedFile>& outputs);

}  // namespace pgoloop::reference
