#include "replay_lines.hpp"

#include <llvm/Object/ELF.h>

#include <algorithm>
#include <set>

#include "bitcode.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::shim {
namespace {

// Without the suffixes that promotion and cloning add.
std::string stem_of(std::string_view symbol) {
  return std::string(symbol.substr(0, symbol.find('.')));
}

// x: 'CALLEE' inlined into 'CALLER' at callsite INNER:1:2 @ OUTER:3:4;
// The caller and the outermost frame are one function, but a symbol may differ from its name in debug
// information.
std::set<std::string> functions_in(std::string_view line) {
  const std::size_t caller_end = line.rfind('\'');
  const std::size_t caller = line.rfind('\'', caller_end - 1) + 1;
  const std::string_view frame = line.substr(line.rfind(' ') + 1);
  return {stem_of(line.substr(caller, caller_end - caller)), stem_of(frame.substr(0, frame.find(':')))};
}

template <typename ElfFile>
void add_defined_functions(llvm::StringRef object, std::set<std::string>& names) {
  const auto elf = llvm::expectedToOptional(ElfFile::create(object));
  const auto sections = elf ? llvm::expectedToOptional(elf->sections()) : std::nullopt;
  if (!sections) return;
  for (const auto& section : *sections) {
    if (section.sh_type != llvm::ELF::SHT_SYMTAB) continue;
    const llvm::StringRef table = llvm::cantFail(elf->getStringTableForSymtab(section));
    for (const auto& symbol : llvm::cantFail(elf->symbols(&section))) {
      if (symbol.isDefined() && symbol.getType() == llvm::ELF::STT_FUNC)
        names.insert(stem_of(llvm::cantFail(symbol.getName(table))));
    }
  }
}

}  // namespace

std::string lines_for_bitcode(std::string_view lines, const fs::path& bitcode) {
  const std::optional<BitcodeOutline> outline = outline_of(read_file(bitcode));
  if (!outline) return std::string(lines);
  std::set<std::string> defined;
  for (const std::string& function : outline->defined_functions) defined.insert(stem_of(function));
  const auto is_defined = [&](const std::string& function) { return defined.contains(function); };
  std::string kept;
  for (const std::string& line : split(lines, '\n')) {
    if (std::ranges::any_of(functions_in(line), is_defined)) kept += line + '\n';
  }
  return kept;
}

std::string functions_of_backend(const fs::path& object, const fs::path& remarks) {
  std::set<std::string> names;
  const std::string bytes = read_file(object);
  if (bytes.starts_with("\177ELF\2")) add_defined_functions<llvm::object::ELF64LEFile>(bytes, names);
  if (bytes.starts_with("\177ELF\1")) add_defined_functions<llvm::object::ELF32LEFile>(bytes, names);
  bool has_callee_s_body = true;
  bool frame_follows = false;
  for_each_line(remarks, [&](std::string_view line) {
    if (line.starts_with("Name:")) has_callee_s_body = !line.ends_with("NoDefinition");
    // An imported alias, such as a constructor, keeps the name of its original in debug information.
    const bool is_frame =
        std::exchange(frame_follows, line.ends_with("' at callsite '") || line.ends_with("' @ '"));
    if (!is_frame && !line.starts_with("Function:") &&
        !(has_callee_s_body && line.starts_with("  - Callee:")))
      return;
    names.insert(stem_of(replace_all(std::string(trim(line.substr(line.find(':') + 1))), "'", "")));
  });
  return join({names.begin(), names.end()}, " ");
}

LinesByFunction::LinesByFunction(std::string_view lines) {
  for (const std::string& line : split(lines, '\n')) {
    for (const std::string& function : functions_in(line)) lines_[function] += line + '\n';
  }
}

Hash LinesByFunction::digest_for(std::string_view functions) const {
  Hasher hasher;
  for (const std::string& function : split(functions, ' ')) {
    if (const auto found = lines_.find(function); found != lines_.end()) hasher.add(found->second);
  }
  return hasher.finish();
}

}  // namespace pgoloop::shim
