// What other programs can see of an executable or a shared library.
#pragma once

#include <map>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::reference {

struct ExportedSymbol {
  bool is_weak = false;
  bool is_data = false;
  std::uint64_t bytes = 0;
};

struct NamedSection {
  bool is_data = false;  // and loaded with the program
  std::uint64_t bytes = 0;
  std::size_t variables = 0;  // none if the file is stripped
};

struct Interface {
  std::string soname;
  Strings needed_libraries;
  Strings run_path;
  Strings imports;
  // A program that is not position-independent gives these functions addresses of its own.
  Strings addressed_imports;
  // By "NAME", "NAME@VERSION" or "NAME@@VERSION", without those that linkers add.
  std::map<std::string, ExportedSymbol> symbols;
  // Without those that compilers and linkers name.
  std::map<std::string, NamedSection> sections;
  bool executable_stack = false;
};

// Empty if it is no ELF file.
Interface read_interface(const fs::path& file);

}  // namespace pgoloop::reference
