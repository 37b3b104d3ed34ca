#include "pgoloop/workflows/sources.hpp"

#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/store/stages.hpp"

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
