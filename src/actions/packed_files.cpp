#include "pgoloop/actions/packed_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <memory>
#include <vector>

#include "pgoloop/support/error.hpp"

namespace pgoloop::actions {
namespace {

constexpr int fastest_level = 1;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw failure(ZSTD_getErrorName(result));
  return result;
}

void compress(const Source& bytes, const Sink& sink) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, fastest_level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::vector<char> buffer(ZSTD_CStreamOutSize());
  const auto step = [&](ZSTD_inBuffer& in, ZSTD_EndDirective directive) {
    ZSTD_outBuffer out = {buffer.data(), buffer.size(), 0};
    const std::size_t unwritten = checked(ZSTD_compressStream2(context.get(), &out, &in, directive));
    sink({buffer.data(), out.pos});
    return unwritten;
  };
  bytes([&](std::string_view block) {
    ZSTD_inBuffer in = {block.data(), block.size(), 0};
    while (in.pos < in.size) step(in, ZSTD_e_continue);
  });
  ZSTD_inBuffer nothing = {};
  while (step(nothing, ZSTD_e_end) > 0) continue;
}

}  // namespace

void publish(const fs::path& file, const Source& bytes) {
  fs::create_directories(file.parent_path());
  const fs::path temporary = file.parent_path() / (".new-" + std::to_string(::gettid()));
  try {
    const Descriptor out = open_file(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    bytes([&](std::string_view block) { write_all(out.get(), block, temporary); });
    fs::rename(temporary, file);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

void publish_packed(const fs::path& file, const Source& bytes) {
  publish(file, [&](const Sink& sink) { compress(bytes, sink); });
}

void unpack(const fs::path& file, const Sink& sink) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  thread_local std::vector<char> buffer(ZSTD_DStreamOutSize());
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  bool is_whole = false;
  for_each_block(file, [&](std::string_view block) {
    // zstd leaves the last byte of a frame unread until it has given all of the content.
    for (ZSTD_inBuffer in = {block.data(), block.size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out = {buffer.data(), buffer.size(), 0};
      is_whole = checked(ZSTD_decompressStream(context.get(), &out, &in)) == 0;
      sink({buffer.data(), out.pos});
    }
  });
  if (!is_whole) throw failure(file.string() + " is cut short");
}

void mark_used(const fs::path& file) {
  ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
}

}  // namespace pgoloop::actions
