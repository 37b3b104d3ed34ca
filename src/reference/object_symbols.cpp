#include "object_symbols.hpp"
#include "pgoloop/support/llvm_files.hpp"

#include <llvm/Object/ELFObjectFile.h>

namespace pgoloop::reference {

ObjectSymbols read_object_symbols(const fs::path& file) {
  using llvm::expectedToOptional;
  ObjectSymbols found;
  const auto buffer = load_file(file);
  if (!buffer || !(*buffer)->getBuffer().starts_with(llvm::ELF::ElfMagic)) return found;
  const auto object = expectedToOptional(llvm::object::ObjectFile::createELFObjectFile(**buffer));
  if (!object) return found;
  const llvm::object::ObjectFile& elf = **object;

  for (const llvm::object::SymbolRef& symbol : elf.symbols()) {
    const auto section = expectedToOptional(symbol.getSection()).value_or(elf.section_end());
    if (section == elf.section_end()) continue;
    const std::string name = expectedToOptional(symbol.getName()).value_or("").str();
    found.defined.insert(name);
    if ((llvm::object::ELFSectionRef(*section).getFlags() & llvm::ELF::SHF_GROUP) != 0)
      found.shared_copies.insert(name);
  }
  for (const llvm::object::SectionRef& section : elf.sections()) {
    found.sections.insert(expectedToOptional(section.getName()).value_or("").str());
    for (const llvm::object::RelocationRef& relocation : section.relocations()) {
      if (relocation.getSymbol() == elf.symbol_end()) continue;
      const std::string name = expectedToOptional(relocation.getSymbol()->getName()).value_or("").str();
      if (found.defined.contains(name)) found.self_used.insert(name);
    }
  }
  return found;
}

}  // namespace pgoloop::reference
