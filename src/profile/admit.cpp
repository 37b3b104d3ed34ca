#include <fmt/core.h>

#include "pgoloop/profile/profile.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "profdata.hpp"
#include "sample_file.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::string_view indexed_magic =
    "\xff"
    "lprofi\x81";
constexpr std::string_view raw_magic =
    "\x81"
    "rforpl\xff";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

Error unreadable(const Toolchain& toolchain, const fs::path& file, const std::string& complaint) {
  const std::string head = read_head(file, 8);
  const std::string name = display_path(file);
  if (head.starts_with("adcg")) {
    return bad_input(name + " is a GCC profile, which Clang cannot use", "train again with 'pgoloop run'");
  }
  if (read_head(file, 64).starts_with("version https://git-lfs")) {
    return bad_input(name + " is only a Git LFS pointer to a profile", "fetch it with 'git lfs pull'");
  }
  if (contains(complaint, "version")) {
    return bad_input(
        fmt::format("{} is in a format that LLVM {} cannot read: {}", name, toolchain.version, complaint),
        "use the clang that made it, or export it there with 'pgoloop profile export --text'");
  }
  if (head == indexed_magic || head == raw_magic) {
    return bad_input(fmt::format("{} is truncated or damaged: {}", name, complaint),
                     "export or copy it again");
  }
  return bad_input(fmt::format("{} is not a whole LLVM profile: {}", name, complaint),
                   "give a file from 'pgoloop profile export' or llvm-profdata");
}

// llvm-profdata takes neither a byte order mark nor, in a name, a carriage return as nothing.
fs::path as_clean_text(const fs::path& file, const fs::path& copy) {
  const std::string head = read_head(file, 4096);
  if (contains(head, {"\0", 1}) || sample_encoding(file) == SampleEncoding::Binary ||
      !(head.starts_with(byte_order_mark) || contains(head, "\r")))
    return file;
  const std::string text = replace_all(read_file(file), "\r\n", "\n");
  write_file(copy,
             std::string_view(text).substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  return copy;
}

Profile admit_samples(const Toolchain& toolchain, const fs::path& file, const fs::path& input,
                      const fs::path& converted) {
  const SampleEncoding encoding = sample_encoding(input);
  std::optional<std::string> complaint;
  if (encoding == SampleEncoding::Extensible && !sections_complete(input)) {
    complaint = "it ends before its last section does";
  } else {
    complaint = try_profdata(toolchain, {"merge", "--sample", "--extbinary", input, "-o", converted});
  }
  if (complaint) {
    throw bad_input(fmt::format("{} is truncated or damaged: {}", display_path(file), *complaint),
                    "export or copy it again");
  }
  return identify(encoding == SampleEncoding::Extensible ? file : converted);
}

}  // namespace

Profile admit(const Toolchain& toolchain, const fs::path& file, const fs::path& scratch) {
  require_input_file(file, "the profile", max_profile_bytes);
  if (fs::is_empty(file)) throw bad_input(display_path(file) + " is empty", "export or copy it again");
  if (is_perf_data(file) || is_trace(file)) {
    throw bad_input(display_path(file) + " holds branch samples, which are not a profile yet",
                    "make one with 'pgoloop profile import FILE --binary PROGRAM'");
  }
  const fs::path converted = scratch / hash_bytes(file.string()).hex;
  const fs::path input = as_clean_text(fs::absolute(file), converted.string() + ".txt");
  if (sample_encoding(input) != SampleEncoding::None) return admit_samples(toolchain, file, input, converted);
  if (const auto complaint = try_profdata(toolchain, {"merge", input, "-o", converted})) {
    throw unreadable(toolchain, file, *complaint);
  }
  // The original keeps its hash, and with it the builds that were made from it.
  return identify(read_head(file, 8) == indexed_magic ? file : converted);
}

}  // namespace pgoloop::profile
