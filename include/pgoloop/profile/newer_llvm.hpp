// Files from an LLVM that is newer than the one in pgoloop, which are read through that LLVM's own tools.
// Their text forms change far less often than their binary ones.
#pragma once

#include <map>

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {

enum class Family { Counters, Samples };

// The file lasts as long as this process.
fs::path as_text_profile(const fs::path& file, Family family);
// As build_id_of().
std::string build_id_by_toolchain(const fs::path& file);

struct ModuleOutline {
  std::string source;
  Strings functions;  // that it defines
  std::map<std::string, std::uint64_t> probe_checksums;

  // `line` is from llvm-dis.
  void add_line(std::string_view line);
};

// For an object that LazyModule could not read. Nothing if it is not bitcode.
std::optional<ModuleOutline> outline_by_toolchain(const fs::path& object);

}  // namespace pgoloop::profile
