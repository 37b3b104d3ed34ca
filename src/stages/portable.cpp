#include "portable.hpp"

#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/support/patterns.hpp"
#include "pgoloop/toolchain/libraries.hpp"

namespace pgoloop::stages {
namespace {

void copy_into(const fs::path& file, const fs::path& place) {
  fs::create_directories(place.parent_path());
  fs::copy_file(file, place, fs::copy_options::skip_existing);
}

void link_at(const fs::path& place, const fs::path& target) {
  fs::create_directories(place.parent_path());
  if (!fs::exists(fs::symlink_status(place)))
    fs::create_symlink(target.lexically_relative(place.parent_path()), place);
}

}  // namespace

// A run path may be absolute, so each library is also in lib/, where the loader is told to look.
void copy_programs(const Build& build, const fs::path& folder) {
  std::set<fs::path> files;
  for (const Binary& binary : build.binaries) {
    files.insert(binary.path);
    for (const auto& [name, library] : private_libraries(build.file_of(binary))) {
      if (const auto built = relative_inside(library, build.directory)) {
        files.insert(*built);
        link_at(folder / "lib" / name, folder / "build" / *built);
      } else {
        copy_into(library, folder / "lib" / name);
      }
    }
  }
  for (const fs::path& file : files) copy_into(build.directory / file, folder / "build" / file);
  for (const auto& [link, target] : source::links_to(build.directory, files))
    link_at(folder / "build" / link, folder / "build" / target);
}

void copy_inputs(const std::vector<fs::path>& inputs, const fs::path& project, bool built_in_copy,
                 const fs::path& folder) {
  fs::create_directories(folder / "project");
  for (const fs::path& input : inputs) {
    copy_into(project / input, folder / "project" / input);
    if (built_in_copy) link_at(folder / "build" / input, folder / "project" / input);
  }
}

collect::SearchPaths search_paths_in(const fs::path& root) {
  collect::SearchPaths paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    const fs::path file = entry.path().lexically_relative(root);
    if (entry.is_directory()) continue;
    if (matches_any({"bin", "sbin"}, file.parent_path())) paths["PATH"].insert(file.parent_path());
    // A run path names the final place, where another version may be installed.
    if (matches_any({"lib*.so", "lib*.so.*"}, file)) paths["LD_LIBRARY_PATH"].insert(file.parent_path());
  }
  return paths;
}

}  // namespace pgoloop::stages
