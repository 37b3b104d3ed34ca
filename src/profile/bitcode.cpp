#include "pgoloop/profile/bitcode.hpp"
#include "pgoloop/support/llvm_files.hpp"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Object/IRObjectFile.h>

namespace pgoloop::profile {
namespace {

using llvm::BasicBlock;

// Those that are not behind a branch with a weight of 0. LLVM gives such a branch a tiny probability, which
// a loop that was never seen to end multiplies up again.
llvm::DenseSet<const BasicBlock*> blocks_that_ran(const llvm::Function& function) {
  llvm::DenseSet<const BasicBlock*> reached = {&function.getEntryBlock()};
  std::vector<const BasicBlock*> unvisited = {&function.getEntryBlock()};
  while (!unvisited.empty()) {
    const llvm::Instruction* branch = unvisited.back()->getTerminator();
    unvisited.pop_back();
    llvm::SmallVector<std::uint32_t> weights;
    const bool is_weighted =
        llvm::extractBranchWeights(*branch, weights) && weights.size() == branch->getNumSuccessors();
    for (unsigned i = 0; i < branch->getNumSuccessors(); ++i) {
      if (is_weighted && weights[i] == 0) continue;
      if (reached.insert(branch->getSuccessor(i)).second) unvisited.push_back(branch->getSuccessor(i));
    }
  }
  return reached;
}

}  // namespace

LazyModule::LazyModule(const fs::path& object) {
  auto file = load_file(object);
  if (!file) return;
  file_ = std::move(*file);
  // A fat object has its bitcode in a section.
  const auto bitcode = llvm::expectedToOptional(llvm::object::IRObjectFile::findBitcodeInMemBuffer(*file_));
  if (!bitcode) return;
  // As for an import, so that only the debug information of the functions that are read is loaded.
  auto module = llvm::expectedToOptional(llvm::getLazyBitcodeModule(*bitcode, context_, true, true));
  if (module) module_ = std::move(*module);
}

BlockRates block_rates(const llvm::Function& function, const llvm::LoopInfo& loops) {
  const llvm::BranchProbabilityInfo branches(function, loops);
  const llvm::BlockFrequencyInfo frequencies(function, branches, loops);
  const auto entry = static_cast<double>(frequencies.getEntryFreq().getFrequency());
  BlockRates rates;
  for (const BasicBlock* block : blocks_that_ran(function))
    rates[block] = static_cast<double>(frequencies.getBlockFreq(block).getFrequency()) / entry;
  return rates;
}

}  // namespace pgoloop::profile
