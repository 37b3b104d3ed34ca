#include "object_counts.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include <map>

#include "pgoloop/profile/bitcode.hpp"

namespace pgoloop::inlining {
namespace {

using llvm::BasicBlock;
using llvm::DILocation;

const llvm::DISubprogram* function_of(const DILocation* place) {
  return place->getScope()->getSubprogram();
}

// Whether it came with the body that was inlined at `site`.
bool is_under(const DILocation* place, const DILocation* site) {
  while (place != nullptr && place != site) place = place->getInlinedAt();
  return place != nullptr;
}

// An inlined call: the callee, and the blocks that its instructions are in now.
struct InlinedBody {
  const llvm::DISubprogram* callee = nullptr;
  const BasicBlock* last_block = nullptr;
  const BasicBlock* dominator = nullptr;
};

class ModuleReader {
 public:
  explicit ModuleReader(ObjectCounts& counts) : counts_(counts) {}

  void read(llvm::Function& function, NameKey name) {
    const auto entry_count = function.getEntryCount();
    if (!entry_count || function.getSubprogram() == nullptr) return;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    const profile::BlockRates rates = profile::block_rates(function, loops);
    const auto per_entry = [&](const BasicBlock* block) { return rates.lookup(block); };
    CountedFunction counted{.name = name,
                            .first_line = static_cast<int>(function.getSubprogram()->getLine()),
                            .entries = static_cast<double>(entry_count->getCount()),
                            .first_call = static_cast<std::uint32_t>(counts_.calls.size())};

    llvm::MapVector<const DILocation*, InlinedBody> bodies;
    for (const BasicBlock& block : function) {
      if (!dominators.isReachableFromEntry(&block)) continue;
      for (const llvm::Instruction& instruction : block) {
        const DILocation* place = instruction.getDebugLoc();
        if (place == nullptr || llvm::isa<llvm::PHINode>(instruction)) continue;
        note_bodies(place, &block, dominators, bodies);
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
        if (callee == nullptr || callee->isIntrinsic()) continue;
        const std::uint64_t key = key_at(name_of(callee), place);
        counts_.calls.push_back(
            {key, add_copies(key, place, counted.entries * per_entry(&block)), per_entry(&block)});
        ++counted.call_count;
      }
    }
    for (const auto& [site, body] : bodies) {
      const BasicBlock* start = start_of(body, site, dominators, loops);
      add_copies(key_at(name_of(body.callee), site), site, counted.entries * per_entry(start));
    }
    counts_.functions.push_back(counted);
  }

  // Also of the functions that were inlined into it.
  void read_heads(const llvm::Function& function, NameKey name) {
    if (function.getSubprogram() == nullptr) return;
    add_head(function.getSubprogram(), name);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      for (const DILocation* place = instruction.getDebugLoc();
           place != nullptr && place->getInlinedAt() != nullptr; place = place->getInlinedAt()) {
        if (inlined_.insert(function_of(place)).second)
          add_head(function_of(place), name_of(function_of(place)));
      }
    }
  }

  void finish() {
    for (const auto& [key, count] : copies_) counts_.copies.push_back({key[0], key[1], key[2], count});
  }

 private:
  void add_head(const llvm::DISubprogram* function, NameKey name) {
    counts_.heads.push_back({name, key_of_text(function->getFilename()),
                             static_cast<int>(function->getLine()),
                             static_cast<int>(function->getScopeLine())});
  }

  static std::uint64_t key_at(NameKey callee, const DILocation* place) {
    return key_of_call(callee, static_cast<int>(place->getLine()), static_cast<int>(place->getColumn()));
  }

  static void note_bodies(const DILocation* place, const BasicBlock* block,
                          const llvm::DominatorTree& dominators,
                          llvm::MapVector<const DILocation*, InlinedBody>& bodies) {
    for (; place->getInlinedAt() != nullptr; place = place->getInlinedAt()) {
      InlinedBody& body = bodies[place->getInlinedAt()];
      if (body.last_block == block) return;
      body.callee = function_of(place);
      body.last_block = block;
      body.dominator =
          body.dominator == nullptr ? block : dominators.findNearestCommonDominator(body.dominator, block);
    }
  }

  // The block that runs once for each call. If only a loop of the callee's is left, that is the one before
  // it.
  static const BasicBlock* start_of(const InlinedBody& body, const DILocation* site,
                                    const llvm::DominatorTree& dominators, const llvm::LoopInfo& loops) {
    const BasicBlock* start = body.dominator;
    for (const llvm::Loop* loop = loops.getLoopFor(start); loop != nullptr; loop = loop->getParentLoop()) {
      const DILocation* place = loop->getStartLoc();
      if (place == nullptr || !is_under(place->getInlinedAt(), site)) break;
      start = dominators.getNode(loop->getHeader())->getIDom()->getBlock();
    }
    return start;
  }

  // Adds the count to each function that the call has been in. Gives its whole chain.
  ChainKey add_copies(std::uint64_t call, const DILocation* place, double count) {
    ChainKey chain;
    for (; place != nullptr; place = place->getInlinedAt()) {
      const llvm::DISubprogram* function = function_of(place);
      const auto line = static_cast<int>(place->getLine() - function->getLine());
      chain = chain.then(ChainKey::of_frame(name_of(function), line, static_cast<int>(place->getColumn())));
      copies_[{name_of(function), call, chain.sum}] += count;
    }
    return chain;
  }

  NameKey name_of(const llvm::Function* function) { return remembered(function, function->getName()); }
  NameKey name_of(const llvm::DISubprogram* function) {
    return remembered(function,
                      function->getLinkageName().empty() ? function->getName() : function->getLinkageName());
  }
  NameKey remembered(const void* owner, llvm::StringRef symbol) {
    const auto [entry, is_new] = names_.try_emplace(owner);
    if (is_new) entry->second = key_of_name(symbol);
    return entry->second;
  }

  ObjectCounts& counts_;
  llvm::DenseMap<const void*, NameKey> names_;
  llvm::DenseSet<const llvm::DISubprogram*> inlined_;
  std::map<std::array<std::uint64_t, 3>, double> copies_;
};

}  // namespace

ObjectCounts read_counts(const fs::path& object, const std::unordered_set<NameKey>& counted) {
  const profile::LazyModule module(object);
  if (module.get() == nullptr) return {};

  ObjectCounts counts;
  ModuleReader reader(counts);
  for (llvm::Function& function : *module.get()) {
    if (function.isDeclarationForLinker()) continue;
    const NameKey name = key_of_name(function.getName());
    counts.defined.push_back(name);
    if (llvm::errorToBool(function.materialize())) continue;
    reader.read_heads(function, name);
    if (counted.contains(name)) reader.read(function, name);
    function.deleteBody();
  }
  reader.finish();
  return counts;
}

}  // namespace pgoloop::inlining
