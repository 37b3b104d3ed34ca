#include "pgoloop/stages/staleness.hpp"

#include <fmt/core.h>

#include "pgoloop/profile/staleness.hpp"
#include "pgoloop/stages/build.hpp"
#include "pgoloop/store/inlines.hpp"

namespace pgoloop::stages {
namespace {

// Not all of another program's profile is gone, because any two programs share `main`.
constexpr double gone_share_of_a_foreign_profile = 0.5;
constexpr double stale_share_of_a_foreign_profile = 0.99;
constexpr double share_worth_a_note = 0.01;

}  // namespace

StalenessReport MeasureStaleness::run(Workplace& place) const {
  profile::BuiltCode code{.log = place.store.stage_log(build.stage)};
  if (inlines) code.decisions = decisions(place.store, inlines->record);
  for (const shim::CommandRecord& command : shim::read_commands(tree_of(place.store, build).commands())) {
    if (command.kind != shim::CommandKind::Compile) continue;
    code.objects.emplace_back(command.output);
    code.sources.insert(command.source);
  }
  const profile::Staleness found = measure_staleness(file_of(place.store, profile), code);

  StalenessReport report{
      .share = found.share, .gone_share = found.gone_share, .salvaged_share = found.salvaged_share};
  for (const profile::StaleFunction& function : found.worst) {
    const StaleCause cause = function.gone ? StaleCause::Gone : StaleCause::Changed;
    report.worst.push_back({profile::display_name(function.name), function.share, cause});
  }
  place.summarize(fmt::format("{:.1f}% of the profile is stale", 100 * report.share));
  return report;
}

std::optional<std::string> judge_staleness(const StalenessReport& staleness,
                                           std::optional<double> max_stale) {
  if (staleness.share == 0) return std::nullopt;
  const StaleShare& worst = staleness.worst.at(0);
  std::string finding = fmt::format(
      "{:.1f}% of the profile no longer matches the code ({:.1f}% was salvaged); most of it is {}, which {}",
      100 * staleness.share, 100 * staleness.salvaged_share, worst.function,
      worst.cause == StaleCause::Gone ? "is not in this build" : "has changed");
  if (staleness.share >= stale_share_of_a_foreign_profile &&
      staleness.gone_share >= gone_share_of_a_foreign_profile) {
    throw bad_input("the profile is another program's: " + finding,
                    "give a profile of this project, or train again");
  }
  if (max_stale && staleness.share > *max_stale)
    throw refusal(finding, fmt::format("train again, or raise max_stale under [check] from {}", *max_stale));
  if (staleness.share < share_worth_a_note) return std::nullopt;
  return finding;
}

}  // namespace pgoloop::stages
