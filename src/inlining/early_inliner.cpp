// With counts, prelink runs the CGSCC inliner twice, and only a remark on a call that was inlined names its
// run. Each run goes through the functions once, callees first. So the second begins where callers repeat.
#include <algorithm>
#include <set>

#include "module_remarks.hpp"

namespace pgoloop::inlining {
namespace {

// Among the remarks that come before the first one that is surely the main run's.
std::size_t start_of_repeat(std::span<const Remark> remarks) {
  std::set<TextId> callers;
  std::size_t last_new_caller = 0;
  for (std::size_t i = 0; i < remarks.size(); ++i) {
    if (callers.insert(remarks[i].caller).second) last_new_caller = i;
  }
  std::size_t end = last_new_caller;
  while (end < remarks.size() && remarks[end].caller == remarks[last_new_caller].caller) ++end;
  if (end < remarks.size()) return end;

  // The main run may have begun with the caller that the early one ended with. Then its calls repeat.
  std::set<std::tuple<TextId, int, int>> calls;
  std::size_t after_last_new_call = last_new_caller;
  for (std::size_t i = last_new_caller; i < end; ++i) {
    const Remark& remark = remarks[i];
    if (calls.emplace(remark.callee, remark.call.line, remark.call.column).second)
      after_last_new_call = i + 1;
  }
  return after_last_new_call;
}

std::size_t count_early(std::span<const Remark> remarks) {
  // Counts exist only after the early run.
  const auto surely_main = std::ranges::find_if(
      remarks, [](const Remark& remark) { return remark.hotness || remark.inliner == Inliner::Cgscc; });
  const std::span<const Remark> before(remarks.begin(), surely_main);
  if (surely_main != remarks.end() && surely_main->hotness) return before.size();
  std::size_t count = start_of_repeat(before);
  for (std::size_t i = count; i < before.size(); ++i) {
    if (before[i].inliner == Inliner::Early) count = i + 1;
  }
  return count;
}

}  // namespace

void name_inliners(ModuleRemarks& module, bool early_inliner_ran) {
  const std::size_t early = early_inliner_ran ? count_early(module.remarks) : 0;
  for (std::size_t i = 0; i < module.remarks.size(); ++i) {
    std::optional<Inliner>& inliner = module.remarks[i].inliner;
    if (!inliner) inliner = i < early ? Inliner::Early : Inliner::Cgscc;
  }
}

}  // namespace pgoloop::inlining
