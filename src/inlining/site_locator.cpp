#include "site_locator.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/Hashing.h>

#include "call_keys.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {
namespace {

// Bounds the search in a caller that thousands of functions were inlined into.
constexpr std::size_t max_starts = 256;

}  // namespace

std::uint32_t SiteLocator::number(const std::string& function) {
  const auto [entry, is_new] = numbers_.try_emplace(without_promotion(function), functions_.size());
  if (is_new) functions_.push_back(entry->first());
  return entry->second;
}

SiteLocator::Place SiteLocator::nearest_start(const InlineDecision& decision, const Definition& caller) {
  const std::uint64_t file = key_of_text(decision.file);
  Start best = {number(decision.caller), file,
                caller.file == decision.file && caller.line <= decision.line ? caller.line : 0};
  if (const auto found = inlined_into_.find(decision.caller); found != inlined_into_.end()) {
    for (const Start& start : llvm::ArrayRef(found->second).take_back(max_starts)) {
      if (start.file == file && start.line <= decision.line && start.line > best.line) best = start;
    }
  }
  return {best.function, decision.line - best.line};
}

void SiteLocator::locate(InlineDecision& decision, const Definition& caller, const Definition& callee) {
  // Without the top bit, since DenseMap reserves two such keys.
  const std::uint64_t key =
      llvm::hash_combine(key_of_text(decision.file), decision.line, decision.site.column,
                         key_of_text(without_promotion(decision.callee))) >>
      1;
  if (!decision.chain.empty()) {
    decision.site = decision.chain.front();
    known_[key] = {number(decision.site.function), decision.site.line};
    // A lambda starts inside its parent, and would claim the rest of it.
    if (!decision.callee.starts_with("_ZZ"))
      inlined_into_[decision.caller].push_back(
          {number(decision.callee), key_of_text(callee.file), callee.line});
    return;
  }
  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) entry->second = nearest_start(decision, caller);
  const Place place = entry->second;
  // Instances of one template share a location, and each is the home of its own calls.
  const bool in_caller = caller.file == decision.file && caller.line == decision.line - place.line;
  decision.site.function =
      in_caller ? without_promotion(decision.caller) : std::string_view(functions_[place.function]);
  decision.site.line = place.line;
}

}  // namespace pgoloop::inlining
