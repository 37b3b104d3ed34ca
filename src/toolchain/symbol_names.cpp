#include "pgoloop/toolchain/symbol_names.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <fmt/core.h>
#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

// Drops all that is inside <> or (), and ABI tags. An operator's own signs end the name.
std::string without_arguments(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string_view rest = name.substr(i);
    if (depth == 0 && rest.starts_with("operator") && (plain.empty() || plain.back() == ':')) {
      const std::size_t signs =
          rest.starts_with("operator()") ? 10 : rest.find_first_not_of("<>=!+-*/%&|^~[],", 8);
      if (signs != 8) return plain.append(rest.substr(0, signs));
    }
    if (contains("<([", rest.substr(0, 1))) ++depth;
    if (depth == 0) plain += name[i];
    if (contains(">)]", rest.substr(0, 1))) depth = std::max(depth - 1, 0);
  }
  return plain.starts_with("::") ? plain.substr(2) : plain;
}

std::string qualified_name(std::string_view symbol) {
  std::string bare = bare_name(symbol);
  // Kept between calls, because making one allocates.
  static thread_local llvm::ItaniumPartialDemangler demangler;
  const std::string mangled = bare.substr(0, bare.find('.'));
  if (!bare.starts_with("_Z") || demangler.partialDemangle(mangled.c_str())) return bare;
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionName(nullptr, nullptr),
                                                         &std::free);
  return name ? name.get() : bare;
}

std::string last_part(const std::string& name) {
  const std::size_t colons = name.rfind("::");
  return std::string(trim(colons == std::string::npos ? name : name.substr(colons + 2)));
}

}  // namespace

std::string_view without_promotion(std::string_view symbol) {
  return symbol.substr(0, symbol.find(".llvm."));
}

std::string bare_name(std::string_view symbol) {
  std::string name(symbol);
  for (const std::string_view mark : {".llvm.", ".__uniq."}) {
    const std::size_t at = name.find(mark);
    if (at != std::string::npos) name.erase(at, name.find_first_not_of("0123456789", at + mark.size()) - at);
  }
  // Unique names also mangle a static C function: "f" becomes "_ZL1fi.__uniq.N".
  if (!name.starts_with("_ZL")) return name;
  char* start = nullptr;
  const std::size_t length = std::strtoul(name.c_str() + 3, &start, 10);
  if (length == 0 || length >= std::strlen(start) || start[length] == 'I') return name;
  return std::string(start, length) + name.substr(std::min(name.find('.'), name.size()));
}

std::string short_name(std::string_view symbol) {
  return without_arguments(qualified_name(symbol));
}

std::string base_name(std::string_view symbol) {
  return last_part(short_name(symbol));
}

std::string base_of_typed(std::string_view typed) {
  // A demangled template has its return type in front, and a member may have "const" behind.
  std::string name = base_name(typed);
  if (name.ends_with(" const")) name.resize(name.rfind(' '));
  return name.starts_with("operator") ? name : name.substr(name.rfind(' ') + 1);
}

bool is_named(std::string_view symbol, std::string_view typed) {
  const auto ends_as_typed = [&](const std::string& name) {
    return name == typed || name.ends_with("::" + std::string(typed));
  };
  return bare_name(symbol) == bare_name(typed) || ends_as_typed(short_name(symbol)) ||
         ends_as_typed(qualified_name(symbol)) || ends_as_typed(demangled(symbol));
}

std::string site_of(const InlineDecision& decision) {
  return fmt::format("{}:{}:{}:{}>{}", decision.file, bare_name(decision.site.function), decision.site.line,
                     decision.site.column, bare_name(decision.callee));
}

std::string demangled(std::string_view symbol) {
  return llvm::demangle(bare_name(symbol));
}

}  // namespace pgoloop
