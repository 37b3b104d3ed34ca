#include "pgoloop/stages/inlines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/inlining/remarks.hpp"
#include "pgoloop/stages/build.hpp"
#include "pgoloop/stages/contexts.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::stages {
namespace {

constexpr std::size_t max_listed_holes = 100;

inlining::RemarksProfile counts_of(const profile::Profile& profile) {
  std::set<std::string> names;
  for_each_function(profile, [&](const FunctionRecord& function) {
    if (function.total > 0) names.insert(function.name.substr(function.name.rfind(';') + 1));
  });
  return {profile.kind, {names.begin(), names.end()}};
}

}  // namespace

InlineRecord RecordInlines::run(Workplace& place) const {
  const shim::TreeLayout tree = tree_of(place.store, build);
  const inlining::RemarksProfile counts =
      profile ? counts_of(file_of(place.store, *profile)) : inlining::RemarksProfile();
  InlineRecord record{.record = place.id};
  std::set<CallChain> inlined_by_loader;
  const auto tally = [&](const InlineDecision& decision) {
    ++record.decisions;
    if (!decision.inlined) return;
    ++record.inlined;
    if (decision.inliner == Inliner::Loader)
      inlined_by_loader.insert(chain_of(decision.chain, decision.callee));
  };
  const auto is_wanted = [&](const InlineDecision& decision) {
    return decision.inlined || only_refusals_of.empty() ||
           std::ranges::binary_search(only_refusals_of, bare_name(decision.callee));
  };
  const DecisionSource remarks = [&](const DecisionVisitor& store_decision) {
    record.holes = inlining::read_remarks(tree, shim::read_commands(tree.commands()), counts,
                                          [&](const InlineDecision& decision) {
                                            tally(decision);
                                            if (is_wanted(decision)) store_decision(decision);
                                          });
  };
  add_decisions(place.store, place.id, remarks);

  record.complete = record.holes.empty();
  if (!record.complete) {
    place.note(fmt::format("the record of inline decisions is incomplete: {} ({} in all)",
                           record.holes.front(), counted(record.holes.size(), "hole")));
  }
  record.holes.resize(std::min(record.holes.size(), max_listed_holes));
  if (profile) record.preinliner = preinliner_report(file_of(place.store, *profile), inlined_by_loader);
  place.summarize(fmt::format("{}, {} inlined", counted(record.decisions, "decision"), record.inlined));
  return record;
}

InlineRecord record_inlines(engine::Job& job, const RecordInlines& stage) {
  InlineRecord record = job.run(stage);
  const shim::TreeLayout tree = tree_of(job.store(), stage.build);
  for (const fs::directory_entry& remarks : fs::directory_iterator(tree.remarks())) fs::remove(remarks);
  return record;
}

}  // namespace pgoloop::stages
