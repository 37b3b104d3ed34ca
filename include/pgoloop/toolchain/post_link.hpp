// The tools that rewrite a finished binary.
#pragma once

#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop {

// The [bolt] table.
struct BoltSettings {
  bool enabled = false;
  std::string profile = "instrument";
  Strings options;
};

struct PostLink {
  const Toolchain& toolchain;
  fs::path log;
  Tick tick;

  // Each process of it then writes a file that starts with `counts`.
  void instrument(const fs::path& binary, const fs::path& counts) const;
  void convert_samples(const fs::path& binary, const fs::path& aggregated, const fs::path& counts) const;
  void reorder(const fs::path& binary, const fs::path& counts, const Strings& options) const;
  void strip(const fs::path& binary, const fs::path& debug_file) const;
};

void require_bolt(const Toolchain& toolchain, const BoltSettings& settings);

}  // namespace pgoloop
