#include "trace_writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <ranges>

#include "pgoloop/support/error.hpp"

namespace pgoloop::sampler {
namespace {

// Small, since a thread that stops meanwhile waits for the compression to end.
constexpr std::size_t flush_bytes = 64 << 10;

void append_hex(std::string& text, std::string_view prefix, Address address) {
  std::array<char, 16> digits;
  text += prefix;
  text.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr);
}

}  // namespace

TraceWriter::TraceWriter(const fs::path& path, const Binaries& binaries)
    : path_(path),
      binaries_(binaries),
      file_(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) throw os_error("write", path.string(), ExitStatus::BadInput);
  if (path.extension() == ".zst") {
    compressor_.reset(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
    compressed_.resize(ZSTD_CStreamOutSize());
  }
  text_ = "# pgoloop trace 1\n";
  flush(ZSTD_e_flush);
}

void TraceWriter::announce(const Binary& binary) {
  text_ += fmt::format("PERF_RECORD_MMAP2 {0}/{0}: [{1:#x}({2:#x}) @ {3:#x} {4}]: r-xp {5}\n",
                       binary.first_seen_in, binary.base + binary.text_start,
                       binary.text_end - binary.text_start, binary.text_offset,
                       binary.build_id.empty() ? "00:00 0 0" : "<" + binary.build_id + ">", binary.path);
}

void TraceWriter::write(const Burst& burst) {
  while (announced_ < binaries_.all().size()) announce(binaries_.all()[announced_++]);
  if (burst.branches.empty()) return;
  ++samples_;
  if (burst.weight > 1) text_ += fmt::format("{}\n", burst.weight);
  for (const Address frame : burst.stack) {
    append_hex(text_, "\t", frame);
    text_ += '\n';
  }
  for (const Branch& branch : std::views::reverse(burst.branches)) {
    append_hex(text_, " 0x", branch.from);
    append_hex(text_, "/0x", branch.to);
    text_ += "/P/-/-/0";
  }
  text_ += "\n\n";
  if (text_.size() >= flush_bytes) flush(ZSTD_e_flush);
}

void TraceWriter::finish() {
  text_ += fmt::format("# end of trace: {} samples\n", samples_);
  flush(ZSTD_e_end);
}

void TraceWriter::flush(ZSTD_EndDirective directive) {
  if (!compressor_) write_all(file_.get(), text_, path_);
  ZSTD_inBuffer in = {text_.data(), text_.size(), 0};
  for (std::size_t left = compressor_ ? 1 : 0; left != 0;) {
    ZSTD_outBuffer out = {compressed_.data(), compressed_.size(), 0};
    left = ZSTD_compressStream2(compressor_.get(), &out, &in, directive);
    if (ZSTD_isError(left) != 0) {
      throw failure(fmt::format("cannot compress {}: {}", path_.string(), ZSTD_getErrorName(left)));
    }
    write_all(file_.get(), {compressed_.data(), out.pos}, path_);
  }
  text_.clear();
}

}  // namespace pgoloop::sampler
