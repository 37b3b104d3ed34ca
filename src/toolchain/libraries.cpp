#include "pgoloop/toolchain/libraries.hpp"

#include <llvm/Object/ELF.h>

#include <deque>
#include <set>

#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

Strings directories_in(const std::string& list, const fs::path& origin) {
  Strings directories = split(list, ':');
  for (std::string& directory : directories) {
    for (const char* mark : {"$ORIGIN", "${ORIGIN}"})
      directory = replace_all(directory, mark, origin.string());
  }
  return directories;
}

// Nothing unless the file is a 64-bit ELF file, which is all that the loader would take.
std::optional<DynamicSection> read_needs(const fs::path& file) {
  using Elf = llvm::object::ELF64LEFile;
  const auto buffer = load_file(file);
  if (!buffer || !(*buffer)->getBuffer().starts_with("\177ELF\2")) return std::nullopt;
  const auto elf = llvm::expectedToOptional(Elf::create((*buffer)->getBuffer()));
  if (!elf) return std::nullopt;

  llvm::StringRef strings;
  for (const auto& section : llvm::expectedToOptional(elf->sections()).value_or(Elf::Elf_Shdr_Range())) {
    if (section.sh_type == llvm::ELF::SHT_DYNAMIC)
      strings = llvm::expectedToOptional(elf->getLinkAsStrtab(section)).value_or("");
  }
  DynamicSection needs;
  for (const auto& entry : llvm::expectedToOptional(elf->dynamicEntries()).value_or(Elf::Elf_Dyn_Range())) {
    const std::string text = strings.substr(entry.getVal()).split('\0').first.str();
    if (entry.getTag() == llvm::ELF::DT_SONAME) needs.soname = text;
    if (entry.getTag() == llvm::ELF::DT_NEEDED) needs.needed.push_back(text);
    if (entry.getTag() == llvm::ELF::DT_RPATH) needs.rpath = directories_in(text, file.parent_path());
    if (entry.getTag() == llvm::ELF::DT_RUNPATH) needs.runpath = directories_in(text, file.parent_path());
  }
  if (!needs.runpath.empty()) needs.rpath.clear();
  return needs;
}

// The folders from which ldconfig makes the loader's cache, such as /usr/local/lib.
Strings configured_directories() {
  std::set<fs::path> files = {"/etc/ld.so.conf"};
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator("/etc/ld.so.conf.d", missing)) {
    if (entry.path().extension() == ".conf") files.insert(entry.path());
  }
  Strings directories;
  for (const fs::path& file : files) {
    for (const std::string& line : split(read_head(file, 1 << 16), '\n')) {
      const std::string_view directory = trim(std::string_view(line).substr(0, line.find('#')));
      if (directory.starts_with('/')) directories.emplace_back(directory);
    }
  }
  append(directories, {"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
  return directories;
}

std::optional<fs::path> find_library(const std::string& name, const Strings& directories) {
  for (const std::string& directory : directories) {
    fs::path file = fs::path(directory) / name;
    if (read_needs(file)) return file;
  }
  return std::nullopt;
}

std::map<std::string, fs::path> needed_libraries(const fs::path& binary,
                                                 bool (*is_wanted)(const std::string& file)) {
  struct Loaded {
    fs::path file;
    Strings inherited_rpath;
  };
  const Strings configured = configured_directories();
  std::map<std::string, fs::path> found;
  for (std::deque<Loaded> queue = {{fs::canonical(binary), {}}}; !queue.empty(); queue.pop_front()) {
    const DynamicSection needs = read_dynamic_section(queue.front().file);
    Strings rpath = needs.rpath;
    append(rpath, queue.front().inherited_rpath);
    Strings search = needs.runpath.empty() ? rpath : Strings();
    append(search, split(environment_value("LD_LIBRARY_PATH"), ':'));
    append(search, needs.runpath);
    append(search, configured);

    for (const std::string& name : needs.needed) {
      // The loader takes a name with a slash as a path, and does not search for it.
      if (found.contains(name) || contains(name, "/")) continue;
      const std::optional<fs::path> file = find_library(name, search);
      if (!file || !is_wanted(*file)) continue;
      found[name] = fs::canonical(*file);
      queue.push_back({*file, rpath});
    }
  }
  return found;
}

}  // namespace

DynamicSection read_dynamic_section(const fs::path& binary) {
  return read_needs(binary).value_or(DynamicSection());
}

std::map<std::string, fs::path> private_libraries(const fs::path& binary) {
  return needed_libraries(binary, [](const std::string& file) {
    return !file.starts_with("/lib") && !file.starts_with("/usr/lib");
  });
}

std::map<std::string, fs::path> all_libraries(const fs::path& binary) {
  return needed_libraries(binary, [](const std::string&) { return true; });
}

}  // namespace pgoloop
