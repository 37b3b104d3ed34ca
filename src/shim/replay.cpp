#include "replay.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "pgoloop/support/error.hpp"
#include "promotion.hpp"
#include "replay_lines.hpp"

namespace pgoloop::shim {
namespace {

// The early inliner and the main one read the same path, one after the other, and need different
// lines. So the path is a pipe at first, and becomes the file once that has been opened.
void serve_first(const fs::path& file, std::string text) {
  const fs::path later = file.string() + ".later";
  fs::rename(file, later);
  if (::mkfifo(file.c_str(), 0600) != 0) throw os_error("create", file.string());
  std::thread([file, later, text = std::move(text)] {
    const Descriptor pipe = open_file(file, O_WRONLY);
    fs::rename(later, file);
    write_all(pipe.get(), text, file);
  }).detach();
}

// lld's key for a backend has the file's path, which must therefore be the same in every build.
// Each link has its own, since what a placeholder stands for depends on the compiles so far.
fs::path named_alike(const fs::path& file, const std::string& name, const fs::path& directory) {
  const fs::path named = file.parent_path() / (hash_bytes(name).hex + ".replay");
  fs::rename(file, named);
  return named.lexically_relative(directory);
}

}  // namespace

ReplayOptions replay_options(const TreeLayout& tree, const CommandRecord& record, const std::string& run,
                             const fs::path& bitcode) {
  ReplayOptions replay;
  if (record.remarks.empty() || !fs::exists(tree.replay())) return replay;
  const bool links = record.kind == CommandKind::Link;
  const auto lines = [&](const std::string& inliner, const std::string& unit) -> std::optional<std::string> {
    const fs::path file = tree.replay() / replay_file_name(links ? "postlink" : "prelink", inliner, unit);
    if (!fs::exists(file)) return std::nullopt;
    if (links) return with_promotions(read_file(file), tree);
    return bitcode.empty() ? read_file(file) : lines_for_bitcode(read_file(file), bitcode);
  };
  for (const std::string inliner : {"loader", "cgscc"}) {
    const auto shared = lines(inliner, "");
    if (!shared) continue;
    const std::optional<std::string> own = lines(inliner, unit_of(tree, record));
    const std::string text = own.value_or("") + *shared;
    const std::optional<std::string> early = inliner == "cgscc" ? lines("early", "") : std::nullopt;
    replay.content = hash_bytes(replay.content.hex + hash_bytes(text).hex + (early ? "early" + *early : ""));
    replay.lines += replace_all(text + early.value_or(""), "x: '", inliner + ": '");

    fs::path file = tree.scratch() / (fs::path(record.remarks).stem().string() + "." + run + "." + inliner);
    write_file(file, text);
    if (early) serve_first(file, *early);
    if (links) file = named_alike(file, inliner + unit_of(tree, record), record.directory);
    const std::string option =
        inliner == "loader" ? "-sample-profile-inline-replay=" : "-cgscc-inline-replay=";
    if (links) append(replay.words, {"-Xlinker", "-mllvm", "-Xlinker", option + file.string()});
    if (!links) append(replay.words, {"-mllvm", option + file.string()});
    replay.files.push_back(file);
  }
  return replay;
}

std::optional<Strings> without_idle_replay(const Strings& argv, const ReplayOptions& replay) {
  if (replay.words.empty() || !replay.lines.empty()) return std::nullopt;
  Strings plain;
  for (const std::string& word : argv) {
    if (word.ends_with("-inline-replay-fallback=NeverInline")) return std::nullopt;
    if (contains(word, "-inline-replay-") && !plain.empty() && plain.back() == "-mllvm") {
      plain.pop_back();
    } else {
      plain.push_back(word);
    }
  }
  return plain;
}

}  // namespace pgoloop::shim
