#include "bisect_decisions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bisect_culprits.hpp"

namespace pgoloop::workflows {
namespace {

using inlining::ChangedCall;

Variant with_lines(Variant variant, const std::vector<ChangedCall>& calls, const ChangeSet& chosen) {
  for (const std::size_t call : chosen) variant.lines.push_back(calls[call].line());
  return variant;
}

}  // namespace

void DecisionNarrowing::between(const Variant& good, const Variant& bad, const Variant& to_mend) {
  if (from(bad, Base::Bad, trials_.decisions_of(good), to_mend)) return;
  // ThinLTO does not import the callee of a cold call, and no line can then have it inlined. So a lost
  // inline may only show by forbidding it in the good build.
  if (was_asked_in_vain_ && from(good, Base::Good, trials_.decisions_of(bad), std::nullopt)) return;
  trials_.tell("Inlining is not the cause.");
}

bool DecisionNarrowing::from(Variant base, Base side, const DecisionSource& other,
                             const std::optional<Variant>& to_mend) {
  const std::vector<ChangedCall> calls = inlining::changed_calls(trials_.decisions_of(base), other);
  if (calls.empty()) return false;
  base.series = std::make_shared<pipeline::ReplaySeries>(pipeline::ReplaySeries{.likely = other});
  const auto lines_for = [&](const ChangeSet& applied) {
    return side == Base::Bad ? all_but(applied, calls.size()) : applied;
  };
  const std::string all = counted(calls.size(), "inline decision");
  const Try crossed = trials_.judge(
      with_lines(base, calls, all_but({}, calls.size())),
      fmt::format("{0} of {1} as in {2}", calls.size(), all, side == Base::Bad ? "GOOD" : "BAD"),
      Care::Twice);
  const TryVerdict own = side == Base::Bad ? TryVerdict::Bad : TryVerdict::Good;
  was_asked_in_vain_ = crossed.unmatched_lines > 0;
  if (crossed.verdict == own && !crossed.broken_lines.empty()) {
    trials_.tell(fmt::format("These could not be kept from being inlined, and so remain suspects: {}",
                             join_first(crossed.broken_lines, 3)));
  }
  if (crossed.verdict == own) return false;
  if (crossed.verdict != TryVerdict::Good && crossed.verdict != TryVerdict::Bad) {
    trials_.tell(fmt::format("Cannot tell whether inlining is the cause: {}.", crossed.detail));
    return true;
  }

  std::vector<double> heats;
  for (const ChangedCall& call : calls) heats.push_back(call.heat);
  const Causes causes = trials_.search(
      heats, "inline decision",
      [&](const ChangeSet& applied) { return with_lines(base, calls, lines_for(applied)); },
      [&](const ChangeSet& applied) { return lines_for(applied).empty() ? own : TryVerdict::Unclear; },
      // A line that did not hold may be why nothing changed, unless the crossed try did without it too.
      [&](const Try& result) {
        return result.verdict == own &&
               std::ranges::any_of(result.broken_lines, [&](const std::string& line) {
                 return std::ranges::count(crossed.broken_lines, line) == 0;
               });
      });
  if (causes.each.empty()) return true;
  SourceLines source(sources_, base.source);
  findings_.blame(causes, [&](std::size_t call) {
    return culprit_of(calls[call], calls[call].is_inlined_in_base == (side == Base::Bad), source);
  });
  trials_.tell(fmt::format("Inlining is the cause: {} of {}.", causes.all().size(), all));
  if (to_mend) offer_replay(with_lines(*to_mend, calls, lines_for(all_but(causes.all(), calls.size()))));
  return true;
}

void DecisionNarrowing::offer_replay(const Variant& mended) {
  std::string text = "# Written by 'pgoloop bisect'.\n";
  for (const inlining::ReplayLine& line : mended.lines) text += format_line(line) + "\n";
  findings_.offer({FixKind::Replay}, mended, text);
}

}  // namespace pgoloop::workflows
