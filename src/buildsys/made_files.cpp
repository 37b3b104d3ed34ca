#include "made_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::buildsys {

namespace {

struct Output {
  fs::path path;  // from the build directory
  BinaryKind kind = BinaryKind::Executable;
  bool is_native = true;
};

// Builds copy, move, strip and patch what they link, so it is known in several ways.
class Linked {
 public:
  explicit Linked(const std::vector<shim::CommandRecord>& commands) {
    for (const shim::CommandRecord& command : commands) {
      if (!command.is_link()) continue;
      const std::optional<BinaryInfo> info = inspect_binary(command.output);
      marks_.insert({command.output, command.fingerprint, info ? info->build_id : ""});
    }
    marks_.erase("");
  }

  bool has(const fs::path& file, const BinaryInfo& info) const {
    return marks_.contains(file) || marks_.contains(info.build_id) ||
           marks_.contains(shim::fingerprint_of(file));
  }

 private:
  std::set<std::string> marks_;
};

std::vector<Output> linked_files(const fs::path& directory, const Linked& linked,
                                 fs::file_time_type started) {
  constexpr std::size_t header_bytes = 64;
  std::vector<Output> outputs;
  fs::recursive_directory_iterator entry(directory, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (matches_any({"CMakeFiles", "meson-private"}, entry->path())) entry.disable_recursion_pending();
    if (entry->is_symlink() || !entry->is_regular_file() || entry->last_write_time() < started) continue;
    const auto info = inspect_binary(entry->path());
    if (!info || !linked.has(entry->path(), *info)) continue;
    outputs.push_back({.path = entry->path().lexically_relative(directory),
                       .kind = info->kind,
                       .is_native = shim::is_for_this_machine(read_head(entry->path(), header_bytes))});
  }
  // Another processor's program cannot be trained here, unless the whole build is for it.
  if (std::ranges::any_of(outputs, &Output::is_native))
    std::erase_if(outputs, [](const Output& output) { return !output.is_native; });
  const auto order = [](const Output& output) {
    return std::tuple(output.kind, std::distance(output.path.begin(), output.path.end()), output.path);
  };
  std::ranges::sort(outputs, {}, order);
  return outputs;
}

void select_outputs(std::vector<Output>& outputs, const Strings& patterns, const fs::path& directory) {
  Strings built;
  for (const Output& output : outputs) built.push_back(output.path);
  if (built.empty()) {
    throw refusal("the build left no executable or shared library in " + display_path(directory),
                  "if it writes them into its sources, set command under [build], which builds in a copy of "
                  "the project");
  }
  std::set<fs::path> chosen;
  for (const std::string& pattern : patterns) {
    std::error_code missing;
    const fs::path linked_to = fs::canonical(directory / pattern, missing).lexically_relative(directory);
    bool matched = false;
    for (const Output& output : outputs) {
      if (output.path != linked_to && !matches_any({pattern}, output.path)) continue;
      chosen.insert(output.path);
      matched = true;
    }
    if (!matched) {
      throw refusal(fmt::format("the build made nothing that matches '{}' in [build] outputs", pattern),
                    suggest(pattern, built));
    }
  }
  std::erase_if(outputs,
                [&](const Output& output) { return !patterns.empty() && !chosen.contains(output.path); });
}

}  // namespace

std::vector<fs::path> find_outputs(const fs::path& directory,
                                   const std::vector<shim::CommandRecord>& commands, const Strings& patterns,
                                   fs::file_time_type started) {
  std::vector<Output> outputs = linked_files(directory, Linked(commands), started);
  select_outputs(outputs, patterns, directory);
  std::vector<fs::path> paths;
  for (const Output& output : outputs) paths.push_back(output.path);
  return paths;
}

void write_inventory(const shim::TreeLayout& tree, const std::vector<fs::path>& folders,
                     const source::SourceTree& sources, fs::file_time_type started) {
  std::set<std::string> files;
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(folder)) continue;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
    for (; entry != fs::recursive_directory_iterator(); ++entry) {
      if (entry->path().filename() == ".git") entry.disable_recursion_pending();
      if (!entry->is_symlink() && !entry->is_regular_file()) continue;
      const fs::path name = entry->path().lexically_relative(tree.source());
      const bool is_projects = entry->is_symlink() ? std::ranges::binary_search(sources.links, name)
                                                   : std::ranges::binary_search(sources.files, name) &&
                                                         entry->last_write_time() < started;
      if (!is_projects) files.insert(entry->path().lexically_relative(tree.root));
    }
  }
  write_file(tree.inventory(), join({files.begin(), files.end()}, {"\0", 1}));
}

}  // namespace pgoloop::buildsys
