// Writes samples as the text of 'perf script', for llvm-profgen.
//
// That finds its binary by base name and keeps one load address for it, so it misreads links, rebuilt files
// and concurrent processes. Each binary therefore gets scripts of its own, in the addresses of its ELF file.
#pragma once

#include "pgoloop/profile/trace.hpp"

namespace pgoloop::profile {

class ScriptWriter {
 public:
  // llvm-profgen takes its cue from the first sample, so either all have a call stack or none has.
  ScriptWriter(fs::path file, const ProfiledBinary& binary, bool with_stacks);

  void write(const LocalSample& sample);
  void flush();
  const fs::path& file() const { return file_; }

 private:
  void append(std::string_view prefix, std::uint64_t address);

  fs::path file_;
  bool with_stacks_;
  std::string unwritten_;
};

}  // namespace pgoloop::profile
