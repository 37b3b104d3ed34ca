#include "pgoloop/source/source_tree.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "git_view.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::source {
namespace {

constexpr std::size_t max_files = 2'000'000;
constexpr std::uintmax_t large_bytes = 1 << 20;

bool is_foreign_directory(const fs::path& directory) {
  static const Strings names = {".git", ".hg", ".svn", ".jj", ".pgoloop", "__pycache__"};
  std::error_code unreadable;
  // A store, or the user's own build directory; a build made among the sources is still source.
  const auto has = [&](const char* name) { return fs::exists(directory / name, unreadable); };
  return matches_any(names, directory.filename()) || (has("store.db") && has("objects")) ||
         (has("CMakeCache.txt") && !has("CMakeLists.txt")) || has("meson-private");
}

bool is_build_product(const fs::path& file) {
  const std::string head = read_head(file, 4);
  return head == "\177ELF" || head == "!<ar" || head == "!<th" || head == "BC\xc0\xde" ||
         file.extension() == ".lo" || file.extension() == ".la" || file.extension() == ".gch";
}

// Builds share one copy of a large file, and never the original, so that none can write to the user's.
// A copy that a build has written to has another time, and is not handed out again.
void link_shared_copy(const fs::path& original, const fs::path& link, const fs::path& shared_copies) {
  struct stat status = {};
  if (::stat(original.c_str(), &status) != 0) throw os_error("read", original.string());
  const fs::path folder = shared_copies / hash_bytes(original.string()).hex;
  const fs::path copy =
      folder / fmt::format("{}-{}-{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  std::error_code absent;
  fs::create_hard_link(copy, link, absent);
  const bool is_intact = !absent && fs::last_write_time(link) == fs::last_write_time(original) &&
                         fs::file_size(link) == fs::file_size(original) &&
                         fs::status(link).permissions() == fs::status(original).permissions();
  if (is_intact) return;

  fs::remove(link);
  fs::copy_file(original, link);
  fs::last_write_time(link, fs::last_write_time(original));
  // Another build may be doing the same, and either's copy will do.
  fs::remove_all(folder, absent);
  fs::create_directories(folder, absent);
  fs::create_hard_link(link, copy, absent);
}

std::optional<std::string> git_obstacle(const fs::path& project, const Captured& answer) {
  const fs::path checkout = checkout_root(project);
  if (!fs::exists(checkout / ".git")) return std::nullopt;
  if (!find_program("git")) return "git is not on PATH";
  if (contains(answer.output, "safe.directory")) {
    return "git distrusts a checkout that another user owns; allow it with 'git config --global --add "
           "safe.directory " +
           printable(shell_quote(checkout.string())) + "'";
  }
  return "git says: " + printable(answer.output.substr(0, answer.output.find('\n')));
}

}  // namespace

std::vector<fs::path> SourceTree::directories_under(const fs::path& base) const {
  std::vector<fs::path> absolute = {base};
  for (const fs::path& directory : directories) absolute.push_back(base / directory);
  return absolute;
}

SourceTree scan_tree(const fs::path& root, const fs::path& store, const Strings& ignore) {
  SourceTree tree{.root = root, .ignore = ignore};
  fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path relative = entry->path().lexically_relative(root);
    const bool is_directory = !entry->is_symlink() && entry->is_directory();
    if (matches_any(ignore, relative) || relative.filename() == ".git" ||
        (is_directory && (entry->path() == store || is_foreign_directory(entry->path())))) {
      entry.disable_recursion_pending();
    } else if (is_directory) {
      throw_if_interrupted();
      tree.directories.push_back(relative);
    } else if (entry->is_symlink()) {
      tree.links.push_back(relative);
    } else if (entry->is_regular_file()) {
      tree.files.push_back(relative);
    }
    if (tree.files.size() > max_files) {
      throw bad_input(fmt::format("{} holds more than {} files", root.string(), max_files),
                      "list the folders that the build does not need under ignore in [build]");
    }
  }
  for (auto* paths : {&tree.directories, &tree.files, &tree.links}) std::ranges::sort(*paths);
  return tree;
}

void copy_tree(const SourceTree& tree, const fs::path& destination, const fs::path& shared_copies) {
  for (const fs::path& directory : tree.directories_under(destination)) fs::create_directory(directory);
  copy_git_view(tree.root, destination);
  for (const fs::path& directory : tree.directories)
    copy_git_view(tree.root / directory, destination / directory);
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::years(20);
  for (const fs::path& file : tree.files) {
    throw_if_interrupted();
    const fs::path original = tree.root / file;
    // Gone since the scan, or not ours to read: the build will say so if it matters.
    if (::access(original.c_str(), R_OK) != 0) continue;
    const bool is_product = is_build_product(original);
    if (!is_product && !is_code(file) && fs::file_size(original) >= large_bytes) {
      link_shared_copy(original, destination / file, shared_copies);
      continue;
    }
    fs::copy_file(original, destination / file);
    fs::last_write_time(destination / file, is_product ? long_ago : fs::last_write_time(original));
  }
  for (const fs::path& link : tree.links) {
    const fs::path target =
        (tree.root / link.parent_path() / fs::read_symlink(tree.root / link)).lexically_normal();
    const bool inside = relative_inside(target, tree.root).has_value();
    fs::create_symlink(inside ? target.lexically_relative((tree.root / link).parent_path()) : target,
                       destination / link);
  }
}

std::map<std::string, std::string> links_to(const fs::path& directory, const std::set<fs::path>& files) {
  std::map<std::string, std::string> links;
  for (const fs::path& link : scan_tree(directory).links) {
    std::error_code dangling;
    const fs::path target = fs::canonical(directory / link, dangling).lexically_relative(directory);
    if (files.contains(target)) links[link] = target;
  }
  return links;
}

bool is_incidental(const fs::path& relative) {
  static const Strings patterns = {"pgoloop.toml", "*.log",  "*.profdata", "*.profraw",
                                   "*.proftext",   "*.prof", "*.afdo",     "perf.data*",
                                   "*~",           ".*.sw?", ".#*",        "nohup.out"};
  return matches_any(patterns, relative);
}

bool is_code(const fs::path& relative) {
  static const Strings patterns = {"*.[chCHsS]",  "*.[ch]pp",      "*.[ch]xx", "*.cc",
                                   "*.hh",        "*.inc",         "*.cmake",  "CMakeLists.txt",
                                   "meson.build", "*[Mm]akefile*", "*.mk",     "*.mak"};
  return matches_any(patterns, relative);
}

bool is_document(const fs::path& relative) {
  static const Strings patterns = {"README*",  "[Rr]eadme*", "*.md",       "*.rst",     "*.adoc",
                                   "LICENSE*", "COPYING*",   "AUTHORS*",   "NEWS*",     "TODO*",
                                   "CHANGES*", "ChangeLog*", "CHANGELOG*", ".gitignore"};
  return matches_any(patterns, relative);
}

GitAnswer ask_git(const fs::path& project) {
  const Captured status = capture({.argv = {"git", "--no-optional-locks", "status", "--porcelain=v2",
                                            "--branch", "--no-ahead-behind", "--untracked-files=no"},
                                   .directory = project});
  if (!status.exit.ok()) return {.obstacle = git_obstacle(project, status)};
  std::optional<Revision> revision;
  for (const std::string& line : split(status.output, '\n')) {
    if (line.starts_with("# branch.oid ") && !contains(line, "(initial)")) {
      revision = Revision{line.substr(line.rfind(' ') + 1)};
    } else if (revision && !line.starts_with('#')) {
      revision->dirty = true;
    }
  }
  return {revision};
}

fs::path checkout_root(const fs::path& project) {
  for (fs::path directory = project; directory.has_relative_path(); directory = directory.parent_path()) {
    if (fs::exists(directory / ".git")) return directory;
  }
  return project.parent_path().has_relative_path() ? project.parent_path() : project;
}

}  // namespace pgoloop::source
