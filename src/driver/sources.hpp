// What is known of the source that a generation was built from.
#pragma once

#include "pgoloop/store/generations.hpp"

namespace pgoloop::driver {

using SourceHashes = std::map<std::string, Hash>;

// The project's files that its build rested on.
SourceHashes sources_of(const store::Store& store, const store::Generation& generation);
// Those that both read, and that differ; and code that only one read.
Strings changed_sources(const SourceHashes& a, const SourceHashes& b);
bool is_as_built(const SourceHashes& sources, const fs::path& project, const std::string& file);

}  // namespace pgoloop::driver
