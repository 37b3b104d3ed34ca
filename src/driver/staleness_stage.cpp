#include <fmt/core.h>

#include "loop.hpp"
#include "pgoloop/profile/staleness.hpp"
#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::driver {
namespace {

// Short of everything, because two programs always share `main`.
constexpr double gone_share_of_a_foreign_profile = 0.5;
constexpr double stale_share_of_a_foreign_profile = 0.99;
constexpr double share_worth_a_note = 0.01;

store::StageOutput measure(const Loop& loop, const DecisionSource& decisions) {
  const store::StageId stage = loop.build->stage;
  profile::BuiltCode code{.log = loop.store().stage_log(stage), .decisions = decisions};
  for (const shim::CommandRecord& command :
       shim::read_commands(shim::TreeLayout{loop.store().stage_directory(stage)}.commands())) {
    if (command.kind != shim::CommandKind::Compile) continue;
    code.objects.emplace_back(command.output);
    code.sources.insert(command.source);
  }
  const ProfileUse& used = *loop.build->options.profile;
  const profile::Staleness found = measure_staleness(profile::Profile{used.file, used.kind}, code);
  Json worst = Json::array();
  for (const profile::StaleFunction& function : found.worst) {
    worst.push_back({{"function", profile::display_name(function.name)},
                     {"share", function.share},
                     {"cause", function.gone ? "gone" : "changed"}});
  }
  const Json staleness = {{"share", found.share},
                          {"gone_share", found.gone_share},
                          {"salvaged_share", found.salvaged_share},
                          {"worst", worst}};
  store::StageOutput output;
  output.result["summary"] = fmt::format("{:.1f}% of the profile is stale", 100 * found.share);
  output.result["report"]["staleness"] = staleness;
  return output;
}

}  // namespace

void staleness_stage(Loop& loop, const DecisionSource& decisions) {
  const store::FinishedStage stage =
      loop.job.stage({.kind = "staleness",
                      .name = "staleness",
                      .inputs = number(loop.build->stage),
                      .work = [&](const StagePlace&) { return measure(loop, decisions); }});
  const Json& staleness = stage.result.at("report").at("staleness");
  const double share = staleness.at("share");
  if (share == 0) return;
  const Json& worst = staleness.at("worst").at(0);
  const std::string finding = fmt::format(
      "{:.1f}% of the profile no longer matches the code ({:.1f}% was salvaged); most of it is {}, which {}",
      100 * share, 100 * staleness.at("salvaged_share").get<double>(),
      worst.at("function").get<std::string>(),
      worst.at("cause") == "gone" ? "is not in this build" : "has changed");
  if (share >= stale_share_of_a_foreign_profile &&
      staleness.at("gone_share").get<double>() >= gone_share_of_a_foreign_profile) {
    throw bad_input("the profile is another program's: " + finding,
                    "give a profile of this project, or train again");
  }
  if (const auto limit = loop.settings().max_stale; limit && share > *limit) {
    throw refusal(finding, fmt::format("train again, or raise max_stale under [check] from {}", *limit));
  }
  if (share >= share_worth_a_note) loop.job.note(finding);
}

}  // namespace pgoloop::driver
