// Settings for the time that a program spends outside its own code (docs/runtime.md).
#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop {

enum class Allocator { System, Mimalloc, Jemalloc, Tcmalloc };
inline const Strings& names_of(Allocator) {
  static const Strings names = {"system", "mimalloc", "jemalloc", "tcmalloc"};
  return names;
}

struct RuntimeSettings {
  Allocator allocator = Allocator::System;
  bool static_cxx = false;
  bool direct_binding = false;
  bool huge_pages = false;

  // Then a shared library must not get the flags of a program.
  bool changes_needed_libraries() const { return allocator != Allocator::System || static_cxx; }
  bool operator==(const RuntimeSettings&) const = default;
};

struct Toolchain;

// The file's name, as a link finds it. Bad input if it is not installed.
std::string allocator_library(const Toolchain& toolchain, Allocator allocator);
// Which allocator a library of this name is; System for any other library.
Allocator allocator_in(std::string_view file_name);
bool is_cxx_runtime(std::string_view file_name);

}  // namespace pgoloop
