#include "replay.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "pgoloop/support/error.hpp"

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

}  // namespace

void add_replay_files(const TreeLayout& tree, CommandRecord& record) {
  if (!fs::exists(tree.replay())) return;
  const bool links = record.kind == CommandKind::Link;
  const auto lines = [&](const std::string& inliner, const std::string& unit) -> std::optional<std::string> {
    const fs::path file = tree.replay() / replay_file_name(links ? "postlink" : "prelink", inliner, unit);
    return fs::exists(file) ? std::optional(read_file(file)) : std::nullopt;
  };
  for (const std::string inliner : {"loader", "cgscc"}) {
    const auto shared = lines(inliner, "");
    if (!shared) continue;
    const fs::path file = tree.scratch() / (fs::path(record.remarks).stem().string() + "." + inliner);
    write_file(file, lines(inliner, unit_of(tree, record)).value_or("") + *shared);
    if (auto early = lines("early", ""); early && inliner == "cgscc") serve_first(file, std::move(*early));
    const std::string option =
        (inliner == "loader" ? "-sample-profile-inline-replay=" : "-cgscc-inline-replay=") + file.string();
    append(record.argv,
           links ? Strings{"-Xlinker", "-mllvm", "-Xlinker", option} : Strings{"-mllvm", option});
  }
}

}  // namespace pgoloop::shim
