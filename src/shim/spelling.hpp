// Profiles name a static function by its file's path as spelled on the command line. So a path is
// always spelled from the working directory up to the root of the build tree and down again
// ("../source/lib/util.c"): the same in every checkout and store, and never the same for two files.
#pragma once

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::shim {

class Spelling {
 public:
  Spelling(const TreeLayout& tree, const ShimConfig& config, const fs::path& directory);

  // Paths that belong to neither the checkout nor the build tree stay as they are.
  std::string of(const std::string& path) const;
  // For a build outside the tree: absolute.
  std::string in_place(const std::string& path) const;
  // Makes debug information, and by default __FILE__, relative to the project.
  Strings prefix_maps() const;
  // A -Wl flag, with commas inside the project's or the tree's own path kept from splitting it.
  Strings linker_flag(const std::string& flag) const;

 private:
  fs::path tree_;
  fs::path project_;
  fs::path checkout_;
  fs::path file_macro_root_;
  fs::path directory_;
  fs::path up_to_tree_;  // empty if the compiler runs outside the tree
};

}  // namespace pgoloop::shim
