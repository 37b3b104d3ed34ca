// Text that may be compressed with zstd, read and written as a stream.
#pragma once

#include <zstd.h>

#include <memory>

#include "pgoloop/support/files.hpp"

namespace pgoloop::profile {

enum class Ending { Whole, CutShort };

// Lines come without their ending, carriage return or byte order mark. An unfinished last line is
// visited only if it is a comment, since half an address would read as another.
Ending for_each_trace_line(const fs::path& file, const std::function<void(std::string_view)>& visit);
// The first bytes of the text.
std::string trace_head(const fs::path& file);

class CompressedWriter {
 public:
  explicit CompressedWriter(const fs::path& path);
  void write(std::string_view text) { compress(text, ZSTD_e_continue); }
  void finish() { compress({}, ZSTD_e_end); }

 private:
  void compress(std::string_view text, ZSTD_EndDirective directive);

  fs::path path_;
  Descriptor file_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_ = std::string(ZSTD_CStreamOutSize(), '\0');
};

}  // namespace pgoloop::profile
