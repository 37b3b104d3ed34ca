#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

enum class BinaryKind { Executable, SharedLibrary };
inline const Strings& names_of(BinaryKind) {
  static const Strings names = {"executable", "shared_library"};
  return names;
}

struct BinaryInfo {
  BinaryKind kind = BinaryKind::Executable;
  std::string build_id;  // hexadecimal; empty if it has none
  // Bytes in .text and in each .text.* section.
  std::map<std::string, std::uint64_t> text_sizes;
  // It forks and calls _exit, which skips the code that writes counters.
  bool children_may_skip_exit = false;
};

// Nothing unless the file is an ELF executable or shared library.
std::optional<BinaryInfo> inspect_binary(const fs::path& path);

// Where a section is in memory, from the start of the file's first mapping.
struct LoadedSection {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};
std::optional<LoadedSection> loaded_section(const fs::path& binary, std::string_view name);

// Whether it is an object, or an archive with one, that has no machine code.
bool holds_only_bitcode(const fs::path& path);

struct FunctionSymbol {
  std::string name;
  std::string file;  // the name of its source, without folders; empty unless the symbol is local
  std::string section;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

// Those that an ELF file defines. Empty for a stripped or missing file.
std::vector<FunctionSymbol> functions_in(const fs::path& path);
std::vector<FunctionSymbol> exported_functions_in(const fs::path& path);
// Bytes, by symbol.
std::map<std::string, std::uint64_t> function_sizes(const fs::path& path);

}  // namespace pgoloop
