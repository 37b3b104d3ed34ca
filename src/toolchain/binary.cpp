#include "pgoloop/toolchain/binary.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/BuildID.h>
#include <llvm/Object/ELFObjectFile.h>

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <set>

namespace pgoloop {

std::optional<BinaryInfo> inspect_binary(const fs::path& path) {
  if (read_head(path, 4) != llvm::ELF::ElfMagic) return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(path.string(), false, false);
  if (!buffer) return std::nullopt;
  const auto object = llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile(**buffer));
  if (!object) return std::nullopt;
  const auto& elf = llvm::cast<llvm::object::ELFObjectFileBase>(**object);
  if (elf.getEType() != llvm::ELF::ET_EXEC && elf.getEType() != llvm::ELF::ET_DYN) return std::nullopt;

  BinaryInfo info{.build_id = llvm::toHex(llvm::object::getBuildID(&elf), true)};
  bool has_interpreter = false;
  for (const llvm::object::SectionRef& section : elf.sections()) {
    const llvm::StringRef name = llvm::expectedToOptional(section.getName()).value_or("");
    has_interpreter |= name == ".interp";
    if (name == ".text" || name.starts_with(".text.") || name.starts_with(".bolt.org.text"))
      info.text_sizes[name.str()] += section.getSize();
  }
  const bool has_entry = llvm::expectedToOptional(elf.getStartAddress()).value_or(0) != 0;
  if (!has_interpreter && !has_entry) info.kind = BinaryKind::SharedLibrary;

  std::set<llvm::StringRef> imports;
  for (const llvm::object::ELFSymbolRef& symbol : elf.getDynamicSymbolIterators()) {
    const llvm::StringRef name = llvm::expectedToOptional(symbol.getName()).value_or("");
    if (name == "fork" || name == "_exit" || name == "_Exit") imports.insert(name);
  }
  info.children_may_skip_exit = imports.contains("fork") && imports.size() > 1;
  return info;
}

bool holds_only_bitcode(const fs::path& path) {
  const auto is_bitcode = [](llvm::StringRef bytes) {
    return llvm::identify_magic(bytes) == llvm::file_magic::bitcode;
  };
  const auto buffer = llvm::MemoryBuffer::getFile(path.string(), false, false);
  if (!buffer) return false;
  const auto archive = llvm::expectedToOptional(llvm::object::Archive::create(**buffer));
  if (!archive) return path.extension() == ".o" && is_bitcode((*buffer)->getBuffer());
  bool found = false;
  llvm::Error damaged = llvm::Error::success();
  for (const llvm::object::Archive::Child& member : (*archive)->children(damaged))
    found |= is_bitcode(llvm::expectedToOptional(member.getBuffer()).value_or(""));
  llvm::consumeError(std::move(damaged));
  return found;
}

std::map<std::string, std::uint64_t> function_sizes(const fs::path& path) {
  std::map<std::string, std::uint64_t> sizes;
  const auto file = llvm::expectedToOptional(llvm::object::ObjectFile::createObjectFile(path.string()));
  const auto* elf = file ? llvm::dyn_cast<llvm::object::ELFObjectFileBase>(file->getBinary()) : nullptr;
  if (elf == nullptr) return sizes;
  for (const llvm::object::ELFSymbolRef symbol : elf->symbols()) {
    if (symbol.getELFType() == llvm::ELF::STT_FUNC)
      sizes[llvm::expectedToOptional(symbol.getName()).value_or("").str()] += symbol.getSize();
  }
  return sizes;
}

}  // namespace pgoloop
