// What a build has left in its tree.
#pragma once

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/source/source_tree.hpp"

namespace pgoloop::buildsys {

// The executables and shared libraries that its links made, from `directory`, with programs first. If there
// are `patterns`, only those that match.
std::vector<fs::path> find_outputs(const fs::path& directory,
                                   const std::vector<shim::CommandRecord>& commands, const Strings& patterns,
                                   fs::file_time_type started);

// Lists the files in `folders` at once, since workloads and tests add to them later. Of the project's own
// files in a copy, only those that the build wrote are listed.
void write_inventory(const shim::TreeLayout& tree, const std::vector<fs::path>& folders,
                     const source::SourceTree& sources, fs::file_time_type started);

}  // namespace pgoloop::buildsys
