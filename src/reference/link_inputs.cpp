#include "pgoloop/reference/link_inputs.hpp"

#include <llvm/Object/Archive.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <unordered_set>

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/llvm_files.hpp"

namespace pgoloop::reference {

namespace {

using llvm::expectedToOptional;
using llvm::object::ObjectFile;
using llvm::object::SymbolRef;

// With libstdc++ 12, each file that includes <iostream> has such a constructor, whose place does not matter.
bool only_starts_iostreams(const ObjectFile& object) {
  constexpr std::ptrdiff_t its_relocations = 6;
  std::ptrdiff_t relocations = 0;
  bool starts_iostreams = false;
  for (const llvm::object::SectionRef& section : object.sections()) {
    if (!expectedToOptional(section.getName()).value_or("").starts_with(".rela.text.startup")) continue;
    for (const llvm::object::RelocationRef& relocation : section.relocations()) {
      ++relocations;
      const auto symbol = relocation.getSymbol();
      starts_iostreams |=
          symbol != object.symbol_end() && expectedToOptional(symbol->getName()) == "_ZNSt8ios_base4InitC1Ev";
    }
  }
  return starts_iostreams && relocations <= its_relocations;
}

std::set<std::string> ordered_sections_in(const ObjectFile& object) {
  std::set<std::string> names;
  for (const llvm::object::ELFSectionRef section : object.sections()) {
    const std::string name = expectedToOptional(section.getName()).value_or("").str();
    const bool is_table =
        (section.getFlags() & llvm::ELF::SHF_ALLOC) != 0 && !section.isText() && !name.starts_with('.');
    if (is_table || shim::starts_with_any(name, {".init_array", ".fini_array"})) names.insert(name);
  }
  if (names.contains(".init_array") && only_starts_iostreams(object)) names.erase(".init_array");
  return names;
}

void add_member(llvm::MemoryBufferRef bytes, InputFile& file) {
  if (llvm::identify_magic(bytes.getBuffer()) != llvm::file_magic::elf_relocatable) return;
  const auto object = expectedToOptional(ObjectFile::createELFObjectFile(bytes));
  if (!object) return;
  ObjectSummary summary{.ordered_sections = ordered_sections_in(**object)};
  if (!summary.ordered_sections.empty()) summary.id = {file.path, hash_bytes(bytes.getBuffer()).hex};
  for (const SymbolRef& symbol : (*object)->symbols()) {
    const std::uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    if ((flags & SymbolRef::SF_Global) == 0) continue;
    const SymbolHash name = hash_of_symbol(expectedToOptional(symbol.getName()).value_or(""));
    const bool is_weak = (flags & SymbolRef::SF_Weak) != 0;
    if ((flags & SymbolRef::SF_Undefined) == 0) {
      summary.defined.push_back(name);
      // Any copy of an inline function is as good as another.
      if (!is_weak || !expectedToOptional(symbol.getName()).value_or("").starts_with("_Z"))
        file.member_with.try_emplace(name, file.members.size());
    } else if (!is_weak) {
      summary.needed.push_back(name);
    }
  }
  file.members.push_back(std::move(summary));
}

InputFile read_input(const fs::path& path) {
  InputFile file{path};
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return file;
  const auto buffer = load_file(path);
  if (!buffer) return file;
  const auto archive = expectedToOptional(llvm::object::Archive::create(**buffer));
  file.is_archive = archive.has_value();
  if (!archive) {
    add_member(**buffer, file);
    return file;
  }
  llvm::Error damaged = llvm::Error::success();
  for (const llvm::object::Archive::Child& member : (*archive)->children(damaged)) {
    if (const auto bytes = expectedToOptional(member.getMemoryBufferRef())) add_member(*bytes, file);
  }
  llvm::consumeError(std::move(damaged));
  return file;
}

class GnuLinker {
 public:
  void add(const InputFile& file) {
    if (!file.is_archive) {
      for (const ObjectSummary& object : file.members) take(object, file);
      return;
    }
    // The list grows meanwhile, with what the members need.
    std::size_t next = 0;
    while (next < needed_.size()) {
      const SymbolHash symbol = needed_[next++];
      const auto member = file.member_with.find(symbol);
      if (member != file.member_with.end() && !definers_.contains(symbol))
        take(file.members[member->second], file);
    }
  }

  Resolution result(const std::vector<const InputFile*>& inputs, const std::set<SymbolHash>& imported) const {
    Resolution resolution{objects_};
    for (const SymbolHash symbol : needed_) {
      const auto definer = definers_.find(symbol);
      const bool is_defined = definer != definers_.end();
      if (is_defined ? !definer->second->is_archive : !imported.contains(symbol)) continue;
      const auto first = std::ranges::find_if(
          inputs, [&](const InputFile* file) { return file->member_with.contains(symbol); });
      if (first != inputs.end() && (!is_defined || *first != definer->second))
        resolution.passed_archive = (*first)->path;
    }
    return resolution;
  }

 private:
  void take(const ObjectSummary& object, const InputFile& file) {
    objects_.push_back(&object);
    for (const SymbolHash symbol : object.defined) definers_.try_emplace(symbol, &file);
    for (const SymbolHash symbol : object.needed) {
      if (!definers_.contains(symbol) && asked_.insert(symbol).second) needed_.push_back(symbol);
    }
  }

  std::vector<const ObjectSummary*> objects_;
  std::unordered_map<SymbolHash, const InputFile*> definers_;
  std::unordered_set<SymbolHash> asked_;
  std::vector<SymbolHash> needed_;
};

}  // namespace

Resolution resolve(const std::vector<const InputFile*>& inputs, const std::set<SymbolHash>& imported) {
  GnuLinker linker;
  for (const InputFile* file : inputs) linker.add(*file);
  return linker.result(inputs, imported);
}

const InputFile& InputFiles::at(const fs::path& file) {
  if (!files_.contains(file)) files_[file] = read_input(file);
  return files_.at(file);
}

std::vector<const InputFile*> InputFiles::of(const shim::CommandRecord& link) {
  std::vector<const InputFile*> inputs;
  for (const fs::path& file : shim::input_files(link)) inputs.push_back(&at(file));
  return inputs;
}

}  // namespace pgoloop::reference
