// What the fuzz targets share. A parser may refuse its input; any other exception is a finding.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"

namespace pgoloop {

// Each target defines this.
void fuzz(std::string_view input);

// A file in memory, which the next call overwrites.
inline fs::path as_file(std::string_view bytes) {
  static const fs::path file = "/proc/self/fd/" + std::to_string(::memfd_create("input", 0));
  write_file(file, bytes);
  return file;
}

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace pgoloop
