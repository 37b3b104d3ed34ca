#include "obstacles.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/ModuleSummaryIndex.h>
#include <llvm/Object/IRObjectFile.h>

#include <algorithm>

#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::inlining {

Obstacles::Obstacles(const shim::TreeLayout& tree) {
  const reference::LinkGraph graph(tree);
  for (std::uint32_t position = 0; position < graph.commands().size(); ++position) {
    const shim::CommandRecord& command = graph.commands()[position];
    if (command.kind == shim::CommandKind::Compile && command.exit_status == 0)
      add_object(tree.kept_object_of(command), position);
  }
  for (const auto& [position, link] : graph.links())
    compiles_by_link_[graph.commands()[position].output] = link.compiles;
}

void Obstacles::add_object(const fs::path& object, std::uint32_t compile) {
  const auto file = load_file(object);
  if (!file) return;
  const auto bitcode = llvm::expectedToOptional(llvm::object::IRObjectFile::findBitcodeInMemBuffer(**file));
  if (!bitcode) {
    for (const FunctionSymbol& function : functions_in(object)) {
      if (function.file.empty())
        definitions_.emplace(key_of_name(function.name),
                             Definition{.compile = compile, .has_bitcode = false});
    }
    return;
  }
  const auto index = llvm::expectedToOptional(llvm::getModuleSummaryIndex(*bitcode));
  if (!index) return;
  for (const auto& entry : **index) {
    const llvm::ValueInfo value = (*index)->getValueInfo(entry);
    for (const auto& summary : value.getSummaryList()) {
      const auto* function = llvm::dyn_cast<llvm::FunctionSummary>(summary.get());
      // Each file that calls an inline function has its own copy.
      if (function == nullptr || llvm::GlobalValue::isLinkOnceODRLinkage(function->linkage()) ||
          llvm::GlobalValue::isAvailableExternallyLinkage(function->linkage()))
        continue;
      definitions_.emplace(
          key_of_name(value.name()),
          Definition{.compile = compile,
                     .instructions = function->instCount(),
                     .is_noinline = function->fflags().NoInline != 0,
                     .is_interposable = llvm::GlobalValue::isInterposableLinkage(function->linkage())});
    }
  }
}

void Obstacles::explain(InlineDecision& decision, const std::string& link) const {
  if (decision.reason != "no-definition") return;
  const auto [first, last] = definitions_.equal_range(key_of_name(decision.callee));
  if (first == last) return;
  // Bazel does not tell which objects a link took.
  const auto linked = compiles_by_link_.find(link);
  const bool knows_link = linked != compiles_by_link_.end() && !linked->second.empty();
  std::vector<Definition> candidates;
  for (auto each = first; each != last; ++each) {
    if (!knows_link || linked->second.contains(each->second.compile)) candidates.push_back(each->second);
  }

  if (candidates.empty()) {
    decision.reason = "other-binary";
  } else if (std::ranges::all_of(candidates, &Definition::is_noinline)) {
    decision.reason = "noinline";
    decision.cost = candidates.front().instructions;
  } else if (std::ranges::all_of(candidates, &Definition::is_interposable)) {
    decision.reason = "interposable";
  } else if (std::ranges::none_of(candidates, &Definition::has_bitcode)) {
    decision.reason = "no-lto";
  } else if (knows_link) {
    decision.reason = "not-imported";
    decision.cost = std::ranges::max(candidates, {}, &Definition::instructions).instructions;
  }
}

}  // namespace pgoloop::inlining
