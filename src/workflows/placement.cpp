#include "placement.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <set>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::workflows {
namespace {

void copy_beside(const fs::directory_entry& file, const fs::path& copy, const fs::path& place) {
  if (file.is_symlink()) return fs::copy_symlink(file, copy);
  const Descriptor out(::open(copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!out) throw os_error("write", place.string());
  for_each_block(file, [&](std::string_view block) {
    throw_if_interrupted();
    write_all(out.get(), block, place);
  });
  if (::fchmod(out.get(), static_cast<mode_t>(file.status().permissions())) != 0 || ::fsync(out.get()) != 0)
    throw os_error("write", place.string());
}

}  // namespace

void place_tree(const fs::path& staging, const fs::path& destination, Janitor& janitor) {
  fs::create_directories(destination);
  std::map<fs::path, fs::perms> created;
  std::map<fs::path, fs::path> copies;  // by their places
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging)) {
    const fs::path place = destination / entry.path().lexically_relative(staging);
    if (entry.is_directory() && !entry.is_symlink()) {
      if (!fs::create_directories(place)) continue;
      created[place] = entry.status().permissions();
      fs::permissions(place, created[place] | fs::perms::owner_all);
      continue;
    }
    if (!entry.is_symlink() && !entry.is_regular_file())
      throw refusal("the install step made a pipe or a device: " + place.string(), "make that one yourself");
    if (fs::is_directory(fs::symlink_status(place)) && ::rmdir(place.c_str()) != 0)
      throw refusal(place.string() + " is a folder, but the install step has a file there",
                    "move the folder away");
    const fs::path copy = place.parent_path() / fmt::format(".pgoloop-{}-{}", ::getpid(), copies.size());
    janitor.remove_later(copy);
    fs::remove(copy);
    copy_beside(entry, copy, place);
    copies[place] = copy;
  }

  throw_if_interrupted();
  std::set<fs::path> folders;
  for (const auto& [place, copy] : copies) {
    fs::rename(copy, place);
    folders.insert(place.parent_path());
  }
  for (const fs::path& folder : folders) sync_path(folder);
  // The last of the permissions come now, since they may forbid writing.
  for (const auto& [directory, permissions] : created) fs::permissions(directory, permissions);
}

}  // namespace pgoloop::workflows
