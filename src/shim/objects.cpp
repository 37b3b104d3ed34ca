#include "pgoloop/shim/objects.hpp"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <set>

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::shim {
namespace {

template <typename ElfFile>
std::string fingerprint_in(llvm::StringRef bytes) {
  const auto elf = llvm::expectedToOptional(ElfFile::create(bytes));
  const auto sections = elf ? llvm::expectedToOptional(elf->sections()) : std::nullopt;
  if (!sections) return "";
  std::string hashes;
  for (const auto& section : *sections) {
    const llvm::StringRef name = llvm::expectedToOptional(elf->getSectionName(section)).value_or("");
    const bool counts = (section.sh_flags & llvm::ELF::SHF_EXECINSTR) != 0 || name.starts_with(".rodata");
    if (!counts || section.sh_type != llvm::ELF::SHT_PROGBITS || section.sh_size == 0) continue;
    hashes += hash_bytes(bytes.substr(section.sh_offset, section.sh_size)).hex;
  }
  return hashes.empty() ? "" : hash_bytes(hashes).hex;
}

std::string fingerprint_of_bytes(llvm::StringRef bytes) {
  if (bytes.starts_with("\177ELF\2\1")) return fingerprint_in<llvm::object::ELF64LEFile>(bytes);
  return bytes.starts_with("\177ELF\1\1") ? fingerprint_in<llvm::object::ELF32LEFile>(bytes) : "";
}

constexpr std::size_t machine_offset = offsetof(llvm::ELF::Elf64_Ehdr, e_machine);

unsigned machine_of(std::string_view header) {
  const unsigned machine = llvm::support::endian::read16le(header.data() + machine_offset);
  return machine == llvm::ELF::EM_386 ? llvm::ELF::EM_X86_64 : machine;
}

}  // namespace

std::string fingerprint_of(const fs::path& file) {
  if (!fs::is_regular_file(file)) return "";
  const auto buffer = load_file(file);
  return buffer ? fingerprint_of_bytes((*buffer)->getBuffer()) : "";
}

bool is_for_this_machine(std::string_view bytes) {
  static const unsigned ours = machine_of(read_head("/proc/self/exe", machine_offset + 2));
  return !bytes.starts_with(llvm::ELF::ElfMagic) || bytes.size() < machine_offset + 2 ||
         machine_of(bytes) == ours;
}

std::vector<ObjectId> objects_in(const fs::path& file) {
  std::vector<ObjectId> objects;
  const auto add = [&](llvm::StringRef bytes) {
    const llvm::file_magic magic = llvm::identify_magic(bytes);
    const bool is_object = magic == llvm::file_magic::bitcode || magic == llvm::file_magic::elf_relocatable;
    if (is_object && is_for_this_machine(bytes))
      objects.push_back({file, hash_bytes(bytes).hex, fingerprint_of_bytes(bytes)});
  };
  const auto buffer = load_file(file);
  if (!buffer) return objects;
  const auto archive = llvm::expectedToOptional(llvm::object::Archive::create(**buffer));
  if (!archive) {
    add((*buffer)->getBuffer());
    return objects;
  }
  llvm::Error damaged = llvm::Error::success();
  for (const llvm::object::Archive::Child& member : (*archive)->children(damaged))
    add(llvm::expectedToOptional(member.getBuffer()).value_or(""));
  llvm::consumeError(std::move(damaged));
  return objects;
}

std::vector<ObjectId> objects_of(const TreeLayout& tree, const CommandRecord& link) {
  std::vector<ObjectId> objects;
  for (const std::string& listing : link.listings)
    records::for_each<ObjectId>(tree.scratch() / listing,
                                [&](ObjectId id) { objects.push_back(std::move(id)); });
  return objects;
}

std::vector<fs::path> input_files(Strings arguments, const fs::path& directory) {
  for (std::string& word : arguments)
    word = replace_all(replace_all(word, "--library-path=", "-L"), "--library=", "-l");
  static const std::set<std::string> with_value = {
      "-o",      "-m", "-z", "-T", "-e", "-u", "-mllvm", "-rpath", "-soname", "-dynamic-linker",
      "-plugin", "-L", "-l"};
  std::vector<fs::path> search;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i - 1] == "-L") search.push_back(directory / arguments[i]);
    if (arguments[i].starts_with("-L") && arguments[i] != "-L")
      search.push_back(directory / arguments[i].substr(2));
  }
  std::vector<fs::path> files;
  bool prefer_shared = true;
  const auto add_library = [&](const std::string& name) {
    for (const fs::path& place : search) {
      if (prefer_shared && fs::exists(place / ("lib" + name + ".so"))) return;
      const fs::path file = place / (name.starts_with(':') ? name.substr(1) : "lib" + name + ".a");
      if (fs::exists(file)) return files.push_back(file.lexically_normal());
    }
  };
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-Bstatic" || word == "-static" || word == "-Bdynamic") prefer_shared = word == "-Bdynamic";
    if (with_value.contains(word)) {
      if (++i < arguments.size() && word == "-l") add_library(arguments[i]);
    } else if (word.starts_with("-l")) {
      add_library(word.substr(2));
    } else if (!word.starts_with('-')) {
      files.push_back((directory / word).lexically_normal());
    }
  }
  return files;
}

std::vector<fs::path> input_files(const CommandRecord& link) {
  return input_files(expand_response_files(as_linker_words(link.argv), link.directory), link.directory);
}

Strings as_linker_words(const Strings& argv) {
  Strings words;
  for (const std::string& word : argv) {
    if (word != "-Xlinker")
      append(words, word.starts_with("-Wl,") ? split(word.substr(4), ',') : Strings{word});
  }
  return words;
}

bool is_partial_link(const CommandRecord& link) {
  return std::ranges::any_of(as_linker_words(link.argv), [](const std::string& word) {
    return word == "-r" || word == "--relocatable" || word == "-Ur" || word == "-i";
  });
}

}  // namespace pgoloop::shim
