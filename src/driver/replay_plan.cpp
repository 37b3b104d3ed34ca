#include "replay_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/driver/inline_record.hpp"
#include "pgoloop/store/inlines.hpp"

namespace pgoloop::driver {
namespace {

inlining::InlinerReplay choose(const ReplayChoice& own, const ReplayChoice& shared) {
  return {static_cast<inlining::ReplayMode>(index_of(own.mode.value_or(shared.mode.value_or("strict")),
                                                     inlining::mode_names, "replay mode")),
          static_cast<inlining::ReplayScope>(index_of(own.scope.value_or(shared.scope.value_or("function")),
                                                      inlining::scope_names, "replay scope"))};
}

}  // namespace

void inherit(const store::Generation& generation, RunRequest& request) {
  config::Overrides& overrides = request.overrides;
  if (overrides.recipe) return;
  const Json& options = generation.origin.options;
  overrides.recipe = options.at("recipe");
  Strings llvm = options.at("llvm");
  append(llvm, overrides.llvm_options);
  overrides.llvm_options = llvm;
  overrides.assignments.insert(overrides.assignments.begin(), "lto=" + to_text(options.at("lto")));
  append(overrides.allowed_mismatches, options.at("audit").at("allow"));
  if (generation.products.profile && !request.profile && overrides.train.empty() && !request.retrain) {
    request.profile = std::to_string(number(generation.id));
  }
}

store::StageId inline_record(const store::Generation& generation) {
  const Json& report = generation.products.report;
  if (report.contains("inlines")) return report.at("inlines").at("record").get<store::StageId>();
  throw bad_input(fmt::format("generation {} has no record of inline decisions", number(generation.id)),
                  "only an optimized build with record_inlines on has one");
}

std::optional<ReplayPlan> plan_replay(RunRequest& request, const fs::path& store_root) {
  const ReplayRequest asked = request.replay;
  if (!asked.source) {
    for (const ReplayChoice& choice : {asked.both, asked.loader, asked.cgscc}) {
      if (choice.mode || choice.scope)
        throw bad_input("a replay mode or scope was given without --replay", "add --replay GEN_OR_FILE");
    }
    return std::nullopt;
  }
  const std::string& source = *asked.source;
  ReplayPlan plan{.source = source,
                  .settings = {choose(asked.loader, asked.both), choose(asked.cgscc, asked.both)}};
  std::optional<store::Store> store;
  if (!fs::is_regular_file(source) && store::Store::exists(store_root))
    store.emplace(store_root, store::IfMissing::Fail);
  if (!store && !fs::exists(source) && !contains(source, "/") && !contains(source, ".")) {
    throw bad_input(fmt::format("there is no replay file or generation '{}'", printable(source)),
                    "check the path, or name the store with --store");
  }
  if (!store || ((contains(source, "/") || contains(source, ".")) && !find_generation(*store, source))) {
    plan.lines = inlining::read_replay_file(source);
    return plan;
  }
  const store::Generation generation = load_generation(*store, resolve_generation(*store, source));
  decisions(*store, inline_record(generation))([&](const InlineDecision& decision) {
    if (decision.phase == LtoPhase::Prelink) plan.callers.insert(decision.caller);
    if (inlining::needs_replay_line(decision)) plan.lines.push_back(inlining::replay_line(decision));
  });
  inherit(generation, request);
  return plan;
}

}  // namespace pgoloop::driver
