// What is known of the source that a generation was built from.
#pragma once

#include "pgoloop/store/generations.hpp"

namespace pgoloop::workflows {

using SourceHashes = std::map<std::string, Hash>;

// The project's files that its build rested on.
SourceHashes sources_of(const store::Store& store, const store::Generation& generation);
// Those that both read, and that differ; and code that only one read.
Strings changed_sources(const SourceHashes& a, const SourceHashes& b);
bool is_as_built(const SourceHashes& sources, const fs::path& project, const std::string& file);

// The project if it is still as the generation saw it, else its commit, which is put under `scratch`.
fs::path source_of(const store::Generation& generation, const SourceHashes& sources, const fs::path& project,
                   const fs::path& scratch);

// From the project or from the generation's commit. Nothing if neither has it as it was built.
std::optional<std::string> text_as_built(const store::Generation& generation, const SourceHashes& sources,
                                         const fs::path& project, const std::string& file);

// The lines of those files that are still as a generation read them.
class SourceLines {
 public:
  SourceLines(SourceHashes sources, fs::path project)
      : sources_(std::move(sources)), project_(std::move(project)) {}

  std::optional<std::string> at(const std::string& file, int line);

 private:
  SourceHashes sources_;
  fs::path project_;
  std::map<std::string, Strings> files_;
};

}  // namespace pgoloop::workflows
