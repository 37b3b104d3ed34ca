#include "trace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::string_view zstd_magic = "\x28\xb5\x2f\xfd";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::size_t max_line_bytes = 1 << 20;
// A zstd block must be whole before any of it can be read.
constexpr std::size_t head_bytes = 256 << 10;

class Decompressor {
 public:
  explicit Decompressor(const fs::path& file) : file_(file), compressed_(read_head(file, 4) == zstd_magic) {}

  // Stops when `visit` gives false.
  void feed(std::string_view bytes, const std::function<bool(std::string_view)>& visit) {
    if (!compressed_) {
      visit(bytes);
      return;
    }
    ZSTD_inBuffer in = {bytes.data(), bytes.size(), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer out = {buffer_.data(), buffer_.size(), 0};
      pending_ = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(pending_) != 0) {
        throw bad_input(fmt::format("{} is damaged: {}", display_path(file_), ZSTD_getErrorName(pending_)),
                        "copy or record it again");
      }
      more = visit({buffer_.data(), out.pos}) && (in.pos < in.size || (out.pos == out.size && pending_ != 0));
    }
  }

  bool in_mid_frame() const { return pending_ != 0; }

 private:
  fs::path file_;
  bool compressed_;
  std::size_t pending_ = 0;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string buffer_ = std::string(ZSTD_DStreamOutSize(), '\0');
};

}  // namespace

Ending for_each_trace_line(const fs::path& file, const std::function<void(std::string_view)>& visit) {
  std::string line;
  bool first = true;
  const auto finish_line = [&] {
    if (std::exchange(first, false) && line.starts_with(byte_order_mark))
      line.erase(0, byte_order_mark.size());
    if (line.ends_with('\r')) line.pop_back();
    visit(line);
    line.clear();
  };
  const auto take = [&](std::string_view text) {
    throw_if_interrupted();
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
         text.remove_prefix(end + 1)) {
      line += text.substr(0, end);
      finish_line();
    }
    line += text;
    if (line.size() > max_line_bytes) {
      throw bad_input(display_path(file) + " has a line of over 1 MiB, so it is not a trace",
                      "give a file from 'pgoloop record', 'perf record' or 'perf script'");
    }
    return true;
  };
  Decompressor decompressor(file);
  for_each_block(file, [&](std::string_view block) { decompressor.feed(block, take); });
  if (line.starts_with('#')) finish_line();
  return decompressor.in_mid_frame() || line.find_first_not_of(" \t\r") != std::string::npos
             ? Ending::CutShort
             : Ending::Whole;
}

std::optional<Hash> hash_of_text(const fs::path& trace, std::uint64_t max_bytes) {
  Decompressor decompressor(trace);
  Hasher hasher;
  std::uint64_t bytes = 0;
  const auto take = [&](std::string_view text) {
    hasher.add(text);
    bytes += text.size();
    return bytes <= max_bytes;
  };
  for_each_block(trace, [&](std::string_view block) {
    if (bytes <= max_bytes) decompressor.feed(block, take);
  });
  return bytes <= max_bytes ? std::optional(hasher.finish()) : std::nullopt;
}

std::string trace_head(const fs::path& file) {
  std::string head;
  Decompressor(file).feed(read_head(file, head_bytes), [&](std::string_view text) {
    head += text;
    return head.size() < head_bytes;
  });
  return head;
}

CompressedWriter::CompressedWriter(const fs::path& path)
    : path_(path), file_(open_file(path, O_WRONLY | O_CREAT | O_TRUNC)) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

void CompressedWriter::compress(std::string_view text, ZSTD_EndDirective directive) {
  ZSTD_inBuffer in = {text.data(), text.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer out = {buffer_.data(), buffer_.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &out, &in, directive);
    if (ZSTD_isError(left) != 0)
      throw failure(fmt::format("cannot compress {}: {}", path_.string(), ZSTD_getErrorName(left)));
    if (out.pos > 0) write_all(file_.get(), {buffer_.data(), out.pos}, path_);
    more = directive == ZSTD_e_end ? left != 0 : in.pos < in.size;
  }
}

}  // namespace pgoloop::profile
