#include "sources.hpp"

#include "pgoloop/buildsys/source_tree.hpp"
#include "pgoloop/store/stages.hpp"

namespace pgoloop::driver {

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
    if (a.contains(file) && b.contains(file) ? a.at(file) != b.at(file) : buildsys::is_code(file))
      changed.push_back(file);
  }
  return changed;
}

bool is_as_built(const SourceHashes& sources, const fs::path& project, const std::string& file) {
  return sources.contains(file) && fs::is_regular_file(project / file) &&
         hash_file(project / file) == sources.at(file);
}

}  // namespace pgoloop::driver
