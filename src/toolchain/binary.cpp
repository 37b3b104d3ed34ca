#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/support/llvm_files.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/BuildID.h>
#include <llvm/Object/ELFObjectFile.h>

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <set>

namespace pgoloop {

std::optional<BinaryInfo> inspect_binary(const fs::path& path) {
  if (read_head(path, 4) != llvm::ELF::ElfMagic) return std::nullopt;
  const auto buffer = load_file(path);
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
  const auto buffer = load_file(path);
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

std::optional<LoadedSection> loaded_section(const fs::path& binary, std::string_view name) {
  using Elf = llvm::object::ELF64LEFile;
  const auto buffer = load_file(binary);
  if (!buffer || !(*buffer)->getBuffer().starts_with("\177ELF\2")) return std::nullopt;
  const auto elf = llvm::expectedToOptional(Elf::create((*buffer)->getBuffer()));
  if (!elf) return std::nullopt;
  std::optional<std::uint64_t> start;
  for (const auto& segment :
       llvm::expectedToOptional(elf->program_headers()).value_or(Elf::Elf_Phdr_Range())) {
    if (!start && segment.p_type == llvm::ELF::PT_LOAD) start = segment.p_vaddr - segment.p_offset;
  }
  for (const auto& section : llvm::expectedToOptional(elf->sections()).value_or(Elf::Elf_Shdr_Range())) {
    if (start && llvm::expectedToOptional(elf->getSectionName(section)) == llvm::StringRef(name))
      return LoadedSection{section.sh_addr - *start, section.sh_size};
  }
  return std::nullopt;
}

namespace {

enum class SymbolTable { Full, Dynamic };

std::vector<FunctionSymbol> functions_in_table(const fs::path& path, SymbolTable table) {
  std::vector<FunctionSymbol> functions;
  const auto file = load_object(path);
  const auto* elf = file ? llvm::dyn_cast<llvm::object::ELFObjectFileBase>(file->getBinary()) : nullptr;
  if (elf == nullptr) return functions;
  // A file's symbol comes before the local ones from that file.
  std::string source;
  for (const llvm::object::ELFSymbolRef symbol :
       table == SymbolTable::Full ? elf->symbols() : elf->getDynamicSymbolIterators()) {
    const llvm::StringRef name = llvm::expectedToOptional(symbol.getName()).value_or("");
    if (symbol.getELFType() == llvm::ELF::STT_FILE) source = fs::path(name.str()).filename();
    const auto section = llvm::expectedToOptional(symbol.getSection()).value_or(elf->section_end());
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || section == elf->section_end()) continue;
    functions.push_back({.name = name.str(),
                         .file = symbol.getBinding() == llvm::ELF::STB_LOCAL ? source : "",
                         .section = llvm::expectedToOptional(section->getName()).value_or("").str(),
                         .address = llvm::expectedToOptional(symbol.getAddress()).value_or(0),
                         .bytes = symbol.getSize()});
  }
  return functions;
}

}  // namespace

std::vector<FunctionSymbol> functions_in(const fs::path& path) {
  return functions_in_table(path, SymbolTable::Full);
}

std::vector<FunctionSymbol> exported_functions_in(const fs::path& path) {
  return functions_in_table(path, SymbolTable::Dynamic);
}

std::map<std::string, std::uint64_t> function_sizes(const fs::path& path) {
  std::map<std::string, std::uint64_t> sizes;
  for (const FunctionSymbol& function : functions_in(path)) sizes[function.name] += function.bytes;
  return sizes;
}

}  // namespace pgoloop
