#include "pgoloop/inlining/spellings.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/ModuleSummaryIndex.h>

#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {

void Spellings::add_symbol(const std::string& symbol) {
  by_bare_name_[bare_name(symbol)].insert({with_placeholder(symbol), std::string(without_promotion(symbol))});
}

void Spellings::add_object(const fs::path& bitcode, const std::string& placeholder) {
  const auto buffer = load_file(bitcode);
  if (!buffer) return;
  const auto index = llvm::expectedToOptional(llvm::getModuleSummaryIndex(**buffer));
  if (!index) return;
  for (const auto& entry : **index) {
    const llvm::ValueInfo value = (*index)->getValueInfo(entry);
    for (const auto& summary : value.getSummaryList()) {
      if (!llvm::isa<llvm::FunctionSummary>(*summary) ||
          !llvm::GlobalValue::isLocalLinkage(summary->linkage()))
        continue;
      const std::string promoted = llvm::ModuleSummaryIndex::getGlobalNameForLocal(
          value.name(), (*index)->getModuleHash(summary->modulePath()));
      if (!placeholder.empty()) placeholders_[promoted.substr(value.name().size())] = placeholder;
      add_symbol(promoted);
    }
  }
}

Strings Spellings::as_symbols(const std::string& name) const {
  const auto found = by_bare_name_.find(bare_name(name));
  if (found == by_bare_name_.end()) return {name};
  // A unique name that this build has too says which of several static functions is meant.
  const std::string_view unique = without_promotion(name);
  const bool exact = contains(unique, ".__uniq.") && found->second.contains(std::string(unique));
  Strings symbols;
  for (const std::string& symbol : found->second) {
    if (!exact || without_promotion(symbol) == unique) symbols.push_back(symbol);
  }
  return symbols;
}

std::string Spellings::with_placeholder(const std::string& symbol) const {
  const std::string name(without_promotion(symbol));
  const auto found = placeholders_.find(symbol.substr(name.size()));
  return found == placeholders_.end() ? symbol : name + found->second;
}

Strings Spellings::in_frames(const std::string& name) const {
  std::set<std::string> names;
  for (const std::string& symbol : as_symbols(name)) names.emplace(without_promotion(symbol));
  return {names.begin(), names.end()};
}

}  // namespace pgoloop::inlining
