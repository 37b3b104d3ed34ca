#include "pgoloop/actions/inputs.hpp"

#include <chrono>
#include <set>

#include "pgoloop/support/hash.hpp"

namespace pgoloop::actions {
namespace {

// Some file systems keep times in whole seconds, so a newer file could change and keep its version.
constexpr std::chrono::seconds time_to_settle(2);

std::string text_of(const FileVersion& version) {
  return std::to_string(version.inode) + " " + std::to_string(version.size) + " " +
         std::to_string(version.changed_ns);
}

bool has_settled(const FileVersion& version) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::nanoseconds(version.changed_ns) + time_to_settle < now;
}

Found kind_at(const std::string& path, struct stat& status) {
  if (::stat(path.c_str(), &status) != 0) return Found::Nothing;
  return S_ISDIR(status.st_mode) ? Found::Folder : Found::File;
}

std::string hash_of_listing(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable))
    names.insert(entry.path().filename());
  return hash_bytes(join({names.begin(), names.end()}, "/")).hex;
}

}  // namespace

std::optional<FileVersion> version_of(const fs::path& file) {
  struct stat status = {};
  if (::stat(file.c_str(), &status) != 0) return std::nullopt;
  return FileVersion::of(status);
}

std::optional<Input> input_from(const Access& access) {
  if (access.seen == Seen::Missing) return Input{Found::Nothing, access.path};
  if (access.seen == Seen::Listed) return Input{Found::Listing, access.path, hash_of_listing(access.path)};
  struct stat status = {};
  const Found found = kind_at(access.path, status);
  if (found == Found::Nothing) return std::nullopt;
  if (access.seen == Seen::Present || found == Found::Folder) return Input{found, access.path};

  if (!S_ISREG(status.st_mode)) return std::nullopt;
  const Hash hash = hash_file(access.path);
  // Asked last, so that the hash is of the bytes that the action read.
  if (version_of(access.path) != access.version) return std::nullopt;
  return Input{Found::Content, access.path, hash.hex,
               has_settled(access.version) ? text_of(access.version) : ""};
}

bool is_unchanged(const Input& input) {
  struct stat status = {};
  const Found found = kind_at(input.path, status);
  if (input.found == Found::Listing)
    return found == Found::Folder && hash_of_listing(input.path) == input.hash;
  if (input.found != Found::Content) return found == input.found;
  if (found != Found::File || !S_ISREG(status.st_mode)) return false;
  return text_of(FileVersion::of(status)) == input.version || hash_file(input.path).hex == input.hash;
}

}  // namespace pgoloop::actions
