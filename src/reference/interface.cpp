#include "pgoloop/reference/interface.hpp"

#include <llvm/Object/ELFObjectFile.h>

#include <set>

#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/support/patterns.hpp"
#include "pgoloop/toolchain/libraries.hpp"

namespace pgoloop::reference {
namespace {

using llvm::expectedToOptional;
using llvm::object::ELFObjectFileBase;
using llvm::object::ELFSectionRef;
using llvm::object::ELFSymbolRef;

bool is_usual_section(const std::string& name) {
  static const Strings patterns = split(
      ".text .text.* .rodata .rodata.* .data .data.* .bss .bss.* .ldata .lrodata .lbss .tdata .tbss .init "
      ".fini .init_array .fini_array .eh_frame* .sframe .gcc_except_table* .got .got.* .plt .plt.* .iplt "
      ".rel.* .rela.* .rela__* .relr.* .dynamic .dynsym .dynstr .hash .gnu.* .gnu_debug* .interp .symtab* "
      ".strtab .shstrtab .comment .debug_* .gdb_index .note.gnu.* .note.ABI-tag .note.GNU-stack "
      ".tm_clone_table .relro_padding .pseudo_probe* .llvm.* .llvm_* .stapsdt.base __libc_*",
      ' ');
  return name.empty() || matches_any(patterns, name);
}

bool is_from_linker(const std::string& symbol) {
  static const std::set<std::string> names = {"_init",
                                              "_fini",
                                              "_start",
                                              "_end",
                                              "end",
                                              "_edata",
                                              "edata",
                                              "_etext",
                                              "__etext",
                                              "etext",
                                              "__end__",
                                              "__bss_start",
                                              "__bss_start__",
                                              "__bss_end__",
                                              "_bss_end__",
                                              "data_start",
                                              "__data_start",
                                              "_IO_stdin_used",
                                              "__executable_start",
                                              "_dl_relocate_static_pie"};
  return names.contains(symbol);
}

// An executable has its own copy of each variable that it takes from a library.
std::set<std::uint64_t> copied_addresses(const ELFObjectFileBase& elf) {
  const std::uint64_t copy = elf.getEMachine() == llvm::ELF::EM_AARCH64
                                 ? std::uint64_t{llvm::ELF::R_AARCH64_COPY}
                                 : std::uint64_t{llvm::ELF::R_X86_64_COPY};
  std::set<std::uint64_t> addresses;
  for (const llvm::object::SectionRef& section : elf.dynamic_relocation_sections()) {
    for (const llvm::object::RelocationRef& relocation : section.relocations()) {
      if (relocation.getType() == copy) addresses.insert(relocation.getOffset());
    }
  }
  return addresses;
}

void read_symbols(const ELFObjectFileBase& elf, Interface& interface) {
  const auto versions =
      expectedToOptional(elf.readDynsymVersions()).value_or(std::vector<llvm::object::VersionEntry>());
  const std::set<std::uint64_t> copied = copied_addresses(elf);
  std::size_t index = 0;
  for (const ELFSymbolRef& symbol : elf.getDynamicSymbolIterators()) {
    const auto version = index < versions.size() ? versions[index] : llvm::object::VersionEntry();
    ++index;
    const std::string name = expectedToOptional(symbol.getName()).value_or("").str();
    const bool is_undefined =
        (expectedToOptional(symbol.getFlags()).value_or(0) & ELFSymbolRef::SF_Undefined) != 0;
    if (is_undefined) interface.imports.push_back(name);
    if (is_undefined && expectedToOptional(symbol.getValue()).value_or(0) != 0)
      interface.addressed_imports.push_back(name);
    if (is_undefined || symbol.getBinding() == llvm::ELF::STB_LOCAL) continue;
    // GNU ld adds a symbol for each version's own name.
    if (is_from_linker(name) || name == version.Name) continue;
    if (copied.contains(expectedToOptional(symbol.getValue()).value_or(0))) continue;
    // A linker exports these bounds of a section, or not, as it sees fit.
    if (name.starts_with("__start_") || name.starts_with("__stop_")) continue;
    const std::string at = version.IsVerDef ? "@@" : "@";
    interface.symbols[version.Name.empty() ? name : name + at + version.Name] = {
        .is_weak = symbol.getBinding() == llvm::ELF::STB_WEAK,
        .is_data = symbol.getELFType() == llvm::ELF::STT_OBJECT || symbol.getELFType() == llvm::ELF::STT_TLS,
        .bytes = symbol.getSize()};
  }
}

void read_sections(const ELFObjectFileBase& elf, Interface& interface) {
  std::map<std::uint64_t, NamedSection*> by_index;
  for (const ELFSectionRef section : elf.sections()) {
    const std::string name = expectedToOptional(section.getName()).value_or("").str();
    const bool is_relocations =
        section.getType() == llvm::ELF::SHT_RELA || section.getType() == llvm::ELF::SHT_REL;
    if (is_usual_section(name) || is_relocations || section.getSize() == 0) continue;
    NamedSection& named = interface.sections[name];
    named.is_data = (section.getFlags() & llvm::ELF::SHF_ALLOC) != 0 && !section.isText();
    named.bytes += section.getSize();
    by_index[section.getIndex()] = &named;
  }
  for (const ELFSymbolRef& symbol : elf.symbols()) {
    if (symbol.getELFType() != llvm::ELF::STT_OBJECT) continue;
    const auto section = expectedToOptional(symbol.getSection()).value_or(elf.section_end());
    if (section != elf.section_end() && by_index.contains(section->getIndex()))
      ++by_index.at(section->getIndex())->variables;
  }
}

bool has_executable_stack(const ELFObjectFileBase& elf) {
  const auto* wide = llvm::dyn_cast<llvm::object::ELF64LEObjectFile>(&elf);
  const auto segments =
      wide != nullptr ? expectedToOptional(wide->getELFFile().program_headers()) : std::nullopt;
  return segments && std::ranges::any_of(*segments, [](const auto& segment) {
           return segment.p_type == llvm::ELF::PT_GNU_STACK && (segment.p_flags & llvm::ELF::PF_X) != 0;
         });
}

}  // namespace

Interface read_interface(const fs::path& file) {
  const auto object = load_object(file);
  const auto* elf = object ? llvm::dyn_cast<ELFObjectFileBase>(object->getBinary()) : nullptr;
  if (elf == nullptr) return {};
  const DynamicSection dynamic = read_dynamic_section(file);
  Interface interface{.soname = dynamic.soname,
                      .needed_libraries = dynamic.needed,
                      .run_path = dynamic.runpath.empty() ? dynamic.rpath : dynamic.runpath,
                      .executable_stack = has_executable_stack(*elf)};
  read_symbols(*elf, interface);
  read_sections(*elf, interface);
  return interface;
}

}  // namespace pgoloop::reference
