#include "git_view.hpp"

#include "pgoloop/support/text.hpp"

namespace pgoloop::source {

namespace {

// For a file that holds the path of a folder, after `prefix`. `otherwise` if it is no such file.
fs::path folder_named_in(const fs::path& file, std::string_view prefix, const fs::path& otherwise) {
  const std::string text = read_head(file, 4096);
  if (text.empty() || !text.starts_with(prefix)) return otherwise;
  return file.parent_path() / trim(std::string_view(text).substr(prefix.size()));
}

}  // namespace

void copy_git_view(const fs::path& original, const fs::path& copy) {
  std::error_code absent;
  if (!fs::exists(original / ".git", absent)) return;
  const fs::path own = folder_named_in(original / ".git", "gitdir:", original / ".git");
  // Worktrees share all but their HEAD and index.
  const fs::path shared = folder_named_in(own / "commondir", "", own);
  if (!fs::is_directory(shared / "objects", absent)) return;

  const fs::path view = copy / ".git";
  fs::create_directories(view / "objects" / "info");
  write_file(view / "objects" / "info" / "alternates", (shared / "objects").string() + "\n");
  for (const char* part : {"HEAD", "index"}) fs::copy(own / part, view / part, absent);
  for (const char* part : {"packed-refs", "shallow", "refs"})
    fs::copy(shared / part, view / part, fs::copy_options::recursive, absent);
  // It is included, not copied, since it may hold passwords. Git takes no work tree from an included file.
  const std::string config = replace_all(replace_all(shared / "config", "\\", "\\\\"), "\"", "\\\"");
  write_file(view / "config", "[include]\n\tpath = \"" + config + "\"\n[core]\n\tbare = false\n");
}

}  // namespace pgoloop::source
