// Streams bursts as perf-script text; docs/sampler.md has the format.
#pragma once

#include <zstd.h>

#include <memory>

#include "binaries.hpp"
#include "pgoloop/support/files.hpp"

namespace pgoloop::sampler {

class TraceWriter {
 public:
  TraceWriter(const fs::path& path, const Binaries& binaries);

  void write(const Burst& burst);
  // Without this, the trace reads as truncated.
  void finish();

 private:
  void announce(const Binary& binary);
  void flush(ZSTD_EndDirective directive);

  fs::path path_;
  const Binaries& binaries_;
  Descriptor file_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_ = {nullptr, ZSTD_freeCCtx};
  std::string text_;
  std::string compressed_;
  std::size_t announced_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace pgoloop::sampler
