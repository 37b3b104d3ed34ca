#include "pgoloop/profile/probes.hpp"
#include "pgoloop/support/llvm_files.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PseudoProbe.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace pgoloop::profile {
namespace {

// Factors are rounded, and a copy that is never reached may have been deleted.
constexpr double tolerance = 0.02;

using Counts = std::map<std::pair<std::string, std::string>, std::uint64_t>;

void add_duplicates(const llvm::Function& holder, const Counts& counts, std::vector<DuplicatedProbe>& found) {
  // Copies share the function, the id and the chain of calls that they were inlined through.
  std::map<std::tuple<std::string, std::uint64_t, std::vector<unsigned>>, std::vector<double>> copies;
  for (const llvm::Instruction& instruction : llvm::instructions(holder)) {
    const llvm::DILocation* location = instruction.getDebugLoc();
    if (!llvm::isa<llvm::PseudoProbeInst>(instruction) || location == nullptr) continue;
    std::vector<unsigned> calls;
    for (const llvm::DILocation* call = location->getInlinedAt(); call != nullptr;
         call = call->getInlinedAt()) {
      calls.insert(calls.end(),
                   {call->getLine(), call->getColumn(),
                    llvm::PseudoProbeDwarfDiscriminator::extractProbeIndex(call->getDiscriminator())});
    }
    const llvm::PseudoProbe probe = *llvm::extractProbe(instruction);
    copies[{location->getSubprogramLinkageName().str(), probe.Id, calls}].push_back(probe.Factor);
  }
  for (auto& [key, factors] : copies) {
    const auto& [function, id, calls] = key;
    const auto count = counts.find({function, std::to_string(id)});
    if (factors.size() < 2 || count == counts.end() || count->second == 0) continue;
    std::ranges::sort(factors, std::greater<>());
    found.push_back({function, id, holder.getName().str(), count->second, factors});
  }
}

}  // namespace

bool DuplicatedProbe::is_unrolled() const {
  return std::ranges::all_of(factors, [](double factor) { return factor == 1; });
}

bool DuplicatedProbe::adds_up() const {
  return std::abs(std::accumulate(factors.begin(), factors.end(), 0.0) - 1) <= tolerance;
}

std::vector<DuplicatedProbe> duplicated_probes(const Profile& profile,
                                               const std::vector<fs::path>& prelink_objects) {
  Counts counts;
  for_each_function(profile, [&](const FunctionRecord& function) {
    if (function.context_sensitive) return;
    for (const auto& [id, count] : function.counts) counts[{function.name, id}] += count;
  });
  std::vector<DuplicatedProbe> found;
  for (const fs::path& object : prelink_objects) {
    const auto buffer = load_file(object);
    if (!buffer) continue;
    llvm::LLVMContext context;
    const auto module = llvm::expectedToOptional(llvm::parseBitcodeFile(**buffer, context));
    if (!module) continue;
    for (const llvm::Function& function : **module) add_duplicates(function, counts, found);
  }
  std::ranges::sort(found, std::greater<>(), &DuplicatedProbe::count);
  return found;
}

}  // namespace pgoloop::profile
