#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/BuildID.h>
#include <llvm/Object/ELFObjectFile.h>

#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/llvm_files.hpp"

namespace pgoloop::profile {
namespace {

template <typename Use>
auto with_elf(const fs::path& file, const Use& use) {
  require_input_file(file, "the binary", UINTMAX_MAX);
  const auto buffer = load_file(file);
  const auto object = buffer
                          ? llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile(**buffer))
                          : std::nullopt;
  const auto* elf = object ? llvm::dyn_cast<llvm::object::ELF64LEObjectFile>(object->get()) : nullptr;
  if (elf == nullptr || elf->isRelocatableObject()) {
    throw bad_input(display_path(file) + " is not a 64-bit ELF executable or shared library",
                    "name the program that was sampled");
  }
  return use(*elf);
}

}  // namespace

ProfiledBinary open_binary(const fs::path& file) {
  return with_elf(file, [&](const llvm::object::ELF64LEObjectFile& elf) {
    ProfiledBinary binary{fs::absolute(file), llvm::toHex(llvm::object::getBuildID(&elf), true)};
    binary.is_x86_64 = elf.getArch() == llvm::Triple::x86_64;
    if (const auto headers = llvm::expectedToOptional(elf.getELFFile().program_headers())) {
      for (const auto& header : *headers) {
        if (header.p_type == llvm::ELF::PT_LOAD && (header.p_flags & llvm::ELF::PF_X) != 0)
          binary.code.push_back({header.p_offset, header.p_vaddr, header.p_filesz});
      }
    }
    for (const llvm::object::SectionRef& section : elf.sections()) {
      const llvm::StringRef name = llvm::expectedToOptional(section.getName()).value_or("");
      binary.has_probes |= name == ".pseudo_probe";
      binary.has_line_tables |= name == ".debug_line";
    }
    return binary;
  });
}

std::set<std::string> function_symbols(const fs::path& binary) {
  return with_elf(binary, [](const llvm::object::ELF64LEObjectFile& elf) {
    std::set<std::string> names;
    for (const llvm::object::ELFSymbolRef symbol : elf.symbols()) {
      if (symbol.getELFType() != llvm::ELF::STT_FUNC || symbol.getSize() == 0) continue;
      const llvm::StringRef name = llvm::expectedToOptional(symbol.getName()).value_or("");
      // Profiles know a promoted or split function by its first name.
      if (name != "_start") names.emplace(name.split(".llvm.").first.split(".cold").first);
    }
    return names;
  });
}

}  // namespace pgoloop::profile
