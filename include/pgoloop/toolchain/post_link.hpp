// The tools that rewrite a finished binary.
#pragma once

#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop {

struct PostLinkTools {
  const Toolchain& toolchain;
  fs::path log;
  Tick tick;

  // Each process of it then writes a file that starts with `counts`.
  void instrument(const fs::path& binary, const fs::path& counts) const;
  void convert_samples(const fs::path& binary, const fs::path& aggregated, const fs::path& counts) const;
  void reorder(const fs::path& binary, const fs::path& counts, const Strings& options) const;
  void strip(const fs::path& binary, const fs::path& debug_file) const;
};

// pgoloop's options for llvm-bolt, less those that `options` sets itself, and then `options`.
Strings bolt_options(const Strings& options);

// The library that BOLT links into a binary to count its branches.
fs::path bolt_runtime(const Toolchain& toolchain);
void require_bolt(const Toolchain& toolchain);
void require_bolt_runtime(const Toolchain& toolchain);

}  // namespace pgoloop
