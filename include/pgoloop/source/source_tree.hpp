#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/patterns.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::source {

// The project's files, less version control, the store, build directories and [build] ignore.
struct SourceTree {
  fs::path root;
  Strings ignore;
  // Relative to the root, and sorted.
  std::vector<fs::path> directories;
  std::vector<fs::path> files;
  std::vector<fs::path> links;

  std::vector<fs::path> directories_under(const fs::path& base) const;
};

SourceTree scan_tree(const fs::path& root, const fs::path& store = {}, const Strings& ignore = {});

// Make would take the user's old objects for fresh ones, so their copies are made to look old.
// The copy and its submodules get git directories of their own, which borrow the project's objects.
// Large files are hard links into `shared_copies`.
void copy_tree(const SourceTree& tree, const fs::path& destination, const fs::path& shared_copies);

// The links in a build directory that lead to one of these files in it, such as a library's other names.
std::map<std::string, std::string> links_to(const fs::path& directory, const std::set<fs::path>& files);

// Logs, profiles, editors' backups and pgoloop's own files: no build looks for new ones.
bool is_incidental(const fs::path& relative);
// C, C++, assembly and build files.
bool is_code(const fs::path& relative);
// Such as a README, by its name.
bool is_document(const fs::path& relative);

struct Revision {
  std::string commit;
  bool dirty = false;
};
struct GitAnswer {
  std::optional<Revision> revision;
  std::optional<std::string> obstacle;  // why git could not tell, though this is a checkout
};
GitAnswer ask_git(const fs::path& project);
// The top of the git checkout, else the project's parent.
fs::path checkout_root(const fs::path& project);

}  // namespace pgoloop::source
