#include "pgoloop/workflows/sources.hpp"

#include <fmt/core.h>
#include <algorithm>
#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::workflows {

SourceHashes sources_of(const store::Store& store, const store::Generation& generation) {
  SourceHashes sources;
  if (!generation.products.build_stage) return sources;
  for (const store::Dependency& file : dependencies_of(store, *generation.products.build_stage)) {
    if (file.place == store::Place::Project) sources[file.path] = file.hash;
  }
  return sources;
}

Strings changed_sources(const SourceHashes& a, const SourceHashes& b) {
  SourceHashes all = a;
  all.insert(b.begin(), b.end());
  Strings changed;
  for (const auto& [file, hash] : all) {
    const bool both_read_it = a.contains(file) && b.contains(file);
    if (both_read_it ? a.at(file) != b.at(file) : source::is_code(file)) changed.push_back(file);
  }
  return changed;
}

bool is_as_built(const SourceHashes& sources, const fs::path& project, const std::string& file) {
  return sources.contains(file) && fs::is_regular_file(project / file) &&
         hash_file(project / file) == sources.at(file);
}

fs::path source_of(const store::Generation& generation, const SourceHashes& sources, const fs::path& project,
                   const fs::path& scratch) {
  const auto is_current = [&](const std::string& root) {
    return std::ranges::all_of(sources,
                               [&](const auto& file) { return is_as_built(sources, root, file.first); });
  };
  if (is_current(project)) return project;
  const store::GenerationOrigin& origin = generation.origin;
  const fs::path copy = scratch / fmt::format("source-{}", number(generation.id));
  fs::create_directory(copy);
  if (origin.source_revision)
    capture({.argv = {"sh", "-c", R"(git archive --end-of-options "$0" | tar -x -C "$1")",
                      *origin.source_revision, copy},
             .directory = project});
  for (const auto& [file, hash] : sources) {
    // A file that is not in the commit, such as one that git ignores, may still be in the project.
    if (is_as_built(sources, copy, file) || !is_as_built(sources, project, file)) continue;
    fs::create_directories((copy / file).parent_path());
    fs::copy_file(project / file, copy / file, fs::copy_options::overwrite_existing);
  }
  if (!is_current(copy)) {
    throw bad_input(
        fmt::format("cannot get the source of generation {} back: it is neither the project's nor a commit's",
                    number(generation.id)),
        "commit before making a generation, and fetch that commit here");
  }
  return copy;
}

std::optional<std::string> text_as_built(const store::Generation& generation, const SourceHashes& sources,
                                         const fs::path& project, const std::string& file) {
  if (is_as_built(sources, project, file)) return read_file(project / file);
  const std::optional<std::string>& revision = generation.origin.source_revision;
  if (!revision || !sources.contains(file)) return std::nullopt;
  const Captured shown =
      capture({.argv = {"git", "show", "--end-of-options", *revision + ":./" + file}, .directory = project});
  return hash_bytes(shown.output) == sources.at(file) ? std::optional(shown.output) : std::nullopt;
}

std::optional<std::string> SourceLines::at(const std::string& file, int line) {
  constexpr std::size_t max_line_bytes = 160;
  const auto [entry, is_new] = files_.try_emplace(file);
  Strings& lines = entry->second;
  if (is_new && is_as_built(sources_, project_, file)) {
    for_each_line(project_ / file,
                  [&](std::string_view text) { lines.emplace_back(trim(text).substr(0, max_line_bytes)); });
  }
  if (line < 1 || line > std::ssize(lines)) return std::nullopt;
  return lines[line - 1];
}

}  // namespace pgoloop::workflows
