// The file is a Head and the Entries as records, and then the hash of those.
#include "pgoloop/buildsys/seal.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::buildsys {
namespace {

constexpr std::uintmax_t max_hashed_project_bytes = 4 << 20;
constexpr const char* build_again =
    "'pgoloop run' builds it again, and 'pgoloop doctor --store' checks the rest";

fs::path seal_file(const shim::TreeLayout& tree) {
  return tree.root / "seal";
}

// Nothing if it is damaged.
std::optional<std::string> checked_text(const shim::TreeLayout& tree) {
  const std::string bytes = read_file(seal_file(tree));
  const std::string text = bytes.substr(0, bytes.rfind('\0') + 1);
  return hash_bytes(text).hex == bytes.substr(text.size()) ? std::optional(text) : std::nullopt;
}

std::string stamp_of(const fs::path& file) {
  struct stat status = {};
  if (::stat(file.c_str(), &status) != 0) return "";
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::vector<fs::directory_entry> entries_under(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  if (!fs::is_directory(fs::symlink_status(folder))) return entries;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry->path().filename() == ".git") entry.disable_recursion_pending();
    entries.push_back(*entry);
  }
  return entries;
}

}  // namespace

void Seal::make(const shim::TreeLayout& tree, const source::SourceTree& project, bool built_in_copy) {
  Seal seal(tree);
  seal.head_ = {tree.root, project.root};
  for (const fs::path& folder : {tree.build(), tree.source()}) {
    for (const fs::directory_entry& entry : entries_under(folder)) {
      const std::string path = entry.path().lexically_relative(tree.root);
      if (!entry.is_symlink()) {
        seal.add(Home::Tree, path);
      } else if (const fs::path target = fs::read_symlink(entry);
                 relative_inside(target, project.root) && !relative_inside(target, tree.root)) {
        seal.add(Home::Link, path);
      }
    }
  }
  if (!built_in_copy) {
    for (const auto* files : {&project.files, &project.links}) {
      for (const fs::path& file : *files) {
        if (!source::is_incidental(file)) seal.add(Home::Project, file);
      }
    }
  }
  seal.save();
}

Seal::Seal(shim::TreeLayout tree) : tree_(std::move(tree)) {
  // This is the clock that stamps files.
  ::clock_gettime(CLOCK_REALTIME_COARSE, &opened_);
  if (!is_sealed(tree_)) return;
  const std::optional<std::string> checked = checked_text(tree_);
  if (!checked) throw Damage(display_path(seal_file(tree_)) + " is damaged", build_again);
  const std::string_view text = *checked;
  const std::size_t head_bytes = text.find({"\0\0", 2}) + 2;
  records::Reader<Head>().add(text.substr(0, head_bytes), [&](Head head) { head_ = std::move(head); });
  records::Reader<Entry>().add(text.substr(head_bytes),
                               [&](Entry entry) { entries_.push_back(std::move(entry)); });
}

std::map<fs::path, Hash> Seal::own_files(const shim::TreeLayout& tree) {
  std::map<fs::path, Hash> files;
  try {
    for (const Entry& entry : Seal(tree).entries_) {
      std::error_code missing;
      const fs::path file = tree.root / entry.path;
      const bool was_written = fs::last_write_time(file, missing) > fs::last_write_time(seal_file(tree));
      if (entry.home == Home::Tree && !was_written) files[file] = {entry.hash};
    }
  } catch (const Damage&) {
    files[seal_file(tree)] = {};
  }
  return files;
}

void Seal::mark_broken(const shim::TreeLayout& tree) {
  if (fs::exists(tree.root)) write_file(tree.root / "broken", "");
}

bool Seal::is_sound(const shim::TreeLayout& tree) {
  return !fs::exists(tree.root / "broken") && (!is_sealed(tree) || checked_text(tree));
}

bool Seal::is_sealed(const shim::TreeLayout& tree) {
  return fs::exists(seal_file(tree));
}

void Seal::watch(const fs::path& project) {
  if (!is_sealed(tree_) && !is_sound(tree_))
    throw Damage("the build tree " + display_path(tree_.root) + " is damaged", build_again);
  for (const Entry& entry : entries_) {
    const fs::path file = file_of(entry);
    // A step that copies by a pattern would leave it out in silence.
    if (entry.home == Home::Tree && !fs::exists(file)) refuse_damaged(file, "is missing");
    std::error_code dangling;
    watched_[entry.home == Home::Tree ? file : fs::canonical(file, dangling)] = &entry;
    // Some of a step's paths are from the time of the build.
    watched_[(entry.home == Home::Project ? project : fs::path(head_.root)) / entry.path] = &entry;
  }
  std::set<fs::path> folders;
  for (const auto& [file, entry] : watched_) folders.insert(file.parent_path());
  watch_.emplace(std::vector(folders.begin(), folders.end()));
}

void Seal::check_reads() {
  const FileAccesses seen = watch_->finish();
  for (const auto& [file, entry] : watched_) {
    const bool was_read = seen.complete ? seen.read.contains(file) : fs::exists(file);
    if (!was_read || was_written_lately(*entry)) continue;
    const bool is_as_sealed =
        entry->hash.empty() ? stamp_of(file) == entry->stamp : !fault_of(file, {entry->hash});
    if (is_as_sealed) continue;
    if (entry->home != Home::Tree) refuse_source(file, "has changed");
    refuse_damaged(file, "is damaged, or has changed since it was built");
  }
}

void Seal::accept_own_changes() {
  bool has_changed = false;
  for (Entry& entry : entries_) {
    if (!was_written_lately(entry)) continue;
    measure(entry);
    has_changed = true;
  }
  if (!has_changed) return;
  watched_.clear();
  std::erase_if(entries_, [](const Entry& entry) { return entry.stamp.empty(); });
  save();
}

void Seal::disown(const std::set<fs::path>& copies) {
  for (Entry& entry : entries_) {
    if (entry.home == Home::Tree && copies.contains(file_of(entry))) entry.home = Home::Link;
  }
  if (is_sealed(tree_)) save();
}

source::SourceTree Seal::project() const {
  source::SourceTree built{.root = head_.project};
  for (const Entry& entry : entries_) {
    if (entry.home == Home::Project) built.files.emplace_back(entry.path);
  }
  return built;
}

fs::path Seal::file_of(const Entry& entry) const {
  return (entry.home == Home::Project ? fs::path(head_.project) : tree_.root) / entry.path;
}

void Seal::add(Home home, const std::string& path) {
  Entry entry{home, path};
  measure(entry);
  if (!entry.stamp.empty()) entries_.push_back(std::move(entry));
}

// Leaves the stamp empty if there is no such file to read.
void Seal::measure(Entry& entry) const {
  throw_if_interrupted();
  const fs::path file = file_of(entry);
  entry.stamp = entry.hash = "";
  if (::access(file.c_str(), R_OK) != 0 || !fs::is_regular_file(file)) return;
  entry.stamp = stamp_of(file);
  if (entry.home == Home::Tree || fs::file_size(file) <= max_hashed_project_bytes)
    entry.hash = hash_file(file).hex;
}

// A change of its mode or its links alone leaves the stamp as it was.
bool Seal::was_written_lately(const Entry& entry) const {
  const fs::path file = file_of(entry);
  if (entry.home != Home::Tree || stamp_of(file) == entry.stamp) return false;
  struct stat status = {};
  return ::stat(file.c_str(), &status) != 0 || std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >=
                                                   std::pair(opened_.tv_sec, opened_.tv_nsec);
}

void Seal::refuse_source(const fs::path& file, const std::string& change) const {
  // Or the next run would reuse this build, which did not need the file.
  mark_broken(tree_);
  throw refusal(fmt::format("the install step takes {}, which {} since the build",
                            printable(display_path(file)), change),
                "check out the generation's source, or run 'pgoloop run' again");
}

void Seal::refuse_damaged(const fs::path& file, const std::string& fault) const {
  mark_broken(tree_);
  throw Damage(printable(display_path(file)) + " " + fault, build_again);
}

void Seal::save() const {
  std::string text = records::encode(head_);
  for (const Entry& entry : entries_) text += records::encode(entry);
  replace_file(seal_file(tree_), text + hash_bytes(text).hex);
}

}  // namespace pgoloop::buildsys
