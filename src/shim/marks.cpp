#include "marks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/actions/inputs.hpp"
#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::shim {
namespace {

std::string listing_of(const fs::path& file) {
  std::string listing;
  for (const ObjectId& object : objects_in(file)) listing += records::encode(object);
  return listing;
}

}  // namespace

void Marks::add_output(const CommandRecord& record) const {
  std::error_code already_there;
  if (record.treatment != Treatment::Plain && !record.output_hash.empty()) {
    fs::create_symlink(".", changed_mark(record.output_hash), already_there);
    if (!record.fingerprint.empty()) fs::create_symlink(".", changed_mark(record.fingerprint), already_there);
  }
  if (record.kind != CommandKind::Compile) return;
  ::unlink(level_mark(record.output).c_str());
  if (record.treatment == Treatment::Plain) return;
  const std::string level = std::to_string(link_level(record.level));
  for (const std::string& name : {record.output, level})
    fs::create_symlink(level, level_mark(name), already_there);
}

Level Marks::level_of(const std::vector<fs::path>& inputs) const {
  int highest = -1;
  for (const fs::path& input : inputs) {
    char digit = 0;
    if (::readlink(level_mark(input).c_str(), &digit, 1) == 1) highest = std::max(highest, digit - '0');
  }
  // An object built at -O0 stays so at any level, and should not hold its libraries back.
  if (highest > 0) return {highest, true};
  for (int level = 3; level >= 0; --level) {
    if (fs::is_symlink(level_mark(std::to_string(level)))) return {level};
  }
  return {};
}

fs::path Marks::level_mark(const std::string& name) const {
  return tree_.scratch() / (hash_bytes(name).hex + ".level");
}

fs::path Marks::changed_mark(const std::string& object_hash) const {
  return tree_.scratch() / (object_hash + ".changed");
}

void Marks::list_objects(const std::vector<fs::path>& files, const std::string& name,
                         CommandRecord& link) const {
  const fs::file_time_type started = fs::last_write_time(tree_.bin());
  std::string loose_objects;
  for (const fs::path& file : files) {
    std::error_code unreadable;
    if (!fs::is_regular_file(file, unreadable) || fs::last_write_time(file) < started) continue;
    if (read_head(file, 7) != "!<arch>") {
      loose_objects += listing_of(file);
      continue;
    }
    // Many links take the same archive, which is read once.
    const actions::FileVersion version = actions::version_of(file).value();
    const std::string shared =
        fmt::format("{}-{}-{}.objects", version.inode, version.size, version.changed_ns);
    if (!fs::exists(tree_.scratch() / shared)) {
      write_file(tree_.scratch() / name, listing_of(file));
      fs::rename(tree_.scratch() / name, tree_.scratch() / shared);
    }
    link.listings.push_back(shared);
  }
  if (loose_objects.empty()) return;
  write_file(tree_.scratch() / name, loose_objects);
  link.listings.push_back(name);
}

bool Marks::takes_changed_objects(const CommandRecord& link) const {
  return std::ranges::any_of(objects_of(tree_, link), [&](const ObjectId& object) {
    return fs::is_symlink(changed_mark(object.hash)) || fs::is_symlink(changed_mark(object.fingerprint));
  });
}

}  // namespace pgoloop::shim
