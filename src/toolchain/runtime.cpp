#include "pgoloop/toolchain/runtime.hpp"

#include <fmt/core.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop {
namespace {

struct KnownAllocator {
  Strings files;  // the versioned names need no development package
  std::string debian_package;
};

const std::map<Allocator, KnownAllocator>& known_allocators() {
  static const std::map<Allocator, KnownAllocator> known = {
      {Allocator::Mimalloc, {{"libmimalloc.so.3", "libmimalloc.so.2", "libmimalloc.so"}, "libmimalloc2.0"}},
      {Allocator::Jemalloc, {{"libjemalloc.so.2", "libjemalloc.so"}, "libjemalloc2"}},
      {Allocator::Tcmalloc,
       {{"libtcmalloc_minimal.so.4", "libtcmalloc_minimal.so"}, "libtcmalloc-minimal4"}}};
  return known;
}

}  // namespace

std::string allocator_library(const Toolchain& toolchain, Allocator allocator) {
  const KnownAllocator& known = known_allocators().at(allocator);
  for (const std::string& file : known.files) {
    const fs::path found = trim(capture({toolchain.clang, "-print-file-name=" + file}).output);
    if (found.is_absolute() && fs::exists(found)) return file;
  }
  throw bad_input(name_of(allocator) + " is not installed where clang looks for libraries",
                  fmt::format("install it (Debian: apt-get install {})", known.debian_package));
}

Allocator allocator_in(std::string_view file_name) {
  for (const auto& [allocator, known] : known_allocators()) {
    if (file_name.starts_with("lib" + name_of(allocator))) return allocator;
  }
  return Allocator::System;
}

bool is_cxx_runtime(std::string_view file_name) {
  return file_name.starts_with("libstdc++.") || file_name.starts_with("libc++");
}

}  // namespace pgoloop
