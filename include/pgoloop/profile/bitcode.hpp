// What a profile has left in the bitcode that prelink wrote: an entry count on each function, and weights on
// its branches.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

#include "pgoloop/support/files.hpp"

namespace pgoloop::profile {

// An object's bitcode. A function's body is read only once it is materialized.
class LazyModule {
 public:
  explicit LazyModule(const fs::path& object);

  // Null if the object has no bitcode.
  llvm::Module* get() const { return module_.get(); }

 private:
  std::unique_ptr<llvm::MemoryBuffer> file_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

// How often each block runs, each time that its function does. A block that never ran is absent.
using BlockRates = llvm::DenseMap<const llvm::BasicBlock*, double>;
BlockRates block_rates(const llvm::Function& function, const llvm::LoopInfo& loops);

}  // namespace pgoloop::profile
