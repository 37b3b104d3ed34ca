#include "script_writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <charconv>

namespace pgoloop::profile {
namespace {

constexpr std::uint64_t page_mask = 0xfff;
constexpr std::size_t flush_bytes = 64 << 10;

}  // namespace

ScriptWriter::ScriptWriter(fs::path file, const ProfiledBinary& binary, bool with_stacks)
    : file_(std::move(file)), with_stacks_(with_stacks) {
  for (const CodeSegment& segment : binary.code) {
    unwritten_ += fmt::format("PERF_RECORD_MMAP2 1/1: [{:#x}({:#x}) @ {:#x} 00:00 0 0]: r-xp /{}\n",
                              segment.address & ~page_mask, segment.size + (segment.address & page_mask),
                              segment.offset & ~page_mask, binary.file.filename().string());
  }
}

void ScriptWriter::append(std::string_view prefix, std::uint64_t address) {
  std::array<char, 16> digits = {};
  unwritten_ += prefix;
  unwritten_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr);
}

void ScriptWriter::write(const LocalSample& sample) {
  if (sample.weight > 1) unwritten_ += fmt::format("{}\n", sample.weight);
  if (with_stacks_ && !sample.stack.empty()) {
    for (const std::uint64_t frame : sample.stack) {
      append("\t", frame);
      unwritten_ += '\n';
    }
  } else {
    append(with_stacks_ ? "\t" : " ", sample.branches.front().to);
    if (with_stacks_) unwritten_ += '\n';
  }
  for (const LocalBranch& branch : sample.branches) {
    append(" 0x", branch.from);
    append("/0x", branch.to);
    unwritten_ += "/P/-/-/0";
  }
  unwritten_ += with_stacks_ ? "\n\n" : "\n";
  if (unwritten_.size() >= flush_bytes) flush();
}

// The file is opened each time, since a build can have more binaries than a process has descriptors.
void ScriptWriter::flush() {
  write_all(open_file(file_, O_WRONLY | O_CREAT | O_APPEND).get(), unwritten_, file_);
  unwritten_.clear();
}

}  // namespace pgoloop::profile
