#include "pgoloop/profile/newer_llvm.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>

#include <mutex>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"
#include "profdata.hpp"

namespace pgoloop::profile {
namespace {

// A name is quoted if it has unusual bytes, which are then written as a backslash and two digits.
std::string name_at_start(llvm::StringRef text) {
  if (!text.consume_front("\"")) return text.take_until([](char c) { return c == '('; }).str();
  std::string name;
  for (text = text.split('"').first; !text.empty();) {
    const bool has_digits = text.consume_front("\\") && text.size() > 1 && llvm::isHexDigit(text.front());
    name +=
        has_digits ? static_cast<char>(llvm::hexFromNibbles(text[0], text[1])) : text.substr(0, 1).str()[0];
    text = text.substr(has_digits ? 2 : 1);
  }
  return name;
}

}  // namespace

fs::path as_text_profile(const fs::path& file, Family family) {
  static const TemporaryDirectory folder;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  fs::path text = folder.path() / hash_file(file).hex;
  if (fs::exists(text)) return text;
  const Toolchain toolchain = newest_toolchain();
  const char* kind = family == Family::Samples ? "--sample" : "--instr";
  if (const auto complaint =
          try_profdata(toolchain, {"merge", kind, "--text", fs::absolute(file), "-o", text})) {
    fs::remove(text);
    throw bad_input(
        fmt::format("neither pgoloop's LLVM {} nor the toolchain's {} can read the profile {}: {}",
                    LLVM_VERSION_STRING, toolchain.version, display_path(file), *complaint),
        "set $CC, or clang under [toolchain], to the clang that made it");
  }
  return text;
}

//   Binary IDs:
//   5ba6e0...
std::string build_id_by_toolchain(const fs::path& file) {
  const Captured shown =
      capture({newest_toolchain().tool("llvm-profdata"), "show", "--binary-ids", fs::absolute(file)});
  if (!shown.exit.ok())
    throw failure("llvm-profdata cannot read " + display_path(file) + "\n" + shown.output);
  const llvm::StringRef rest = llvm::StringRef(shown.output).split("Binary IDs:").second.ltrim();
  return rest.take_while(llvm::isHexDigit).str();
}

//   source_filename = "a.c"
//   define dso_local i32 @work(i32 %0) {
//   !7 = !{i64 GUID, i64 CHECKSUM, !"work"}
void ModuleOutline::add_line(std::string_view line) {
  llvm::StringRef rest = line;
  if (rest.consume_front("source_filename = ")) source = name_at_start(rest);
  if (rest.starts_with("define ")) functions.push_back(name_at_start(rest.split('@').second));
  if (!rest.starts_with("!")) return;
  std::int64_t checksum = 0;
  const auto [numbers, name] = rest.split(" = !{i64 ").second.split(", !");
  if (name.starts_with("\"") && !numbers.split(", i64 ").second.getAsInteger(10, checksum))
    probe_checksums[name_at_start(name)] = checksum;
}

std::optional<ModuleOutline> outline_by_toolchain(const fs::path& object) {
  if (read_head(object, 4) != "BC\xc0\xde") return std::nullopt;
  const TemporaryDirectory scratch;
  const std::optional<fs::path> disassembler = newest_toolchain().find_tool("llvm-dis");
  if (!disassembler ||
      !capture({*disassembler, fs::absolute(object), "-o", scratch.path() / "module.ll"}).exit.ok())
    return std::nullopt;
  ModuleOutline outline;
  // An object that is split for LTO gives a file for each part.
  for (const fs::directory_entry& text : fs::directory_iterator(scratch.path()))
    for_each_line(text, [&](std::string_view line) { outline.add_line(line); });
  return outline;
}

}  // namespace pgoloop::profile
