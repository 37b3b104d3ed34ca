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

Strings assignments_for(const Json& options, const Strings& keys) {
  Strings assignments;
  for (const std::string& key : keys) {
    const Json& value = options.at(key);
    if (!value.is_object()) {
      assignments.push_back(key + "=" + to_text(value));
      continue;
    }
    for (const auto& [name, member] : value.items()) {
      if (!member.is_null() && to_text(member) != "\"\"")
        assignments.push_back(key + "." + name + "=" + to_text(member));
    }
  }
  return assignments;
}

void inherit(const store::Generation& generation, RunRequest& request) {
  config::Overrides& overrides = request.overrides;
  if (overrides.recipe) return;
  const Json& options = generation.origin.options;
  // A user's recipe file may have changed or gone, so only its stages are taken from a shipped one.
  static const std::map<ProfileKind, std::string> stand_ins = {{ProfileKind::FrontEnd, "instr"},
                                                               {ProfileKind::Ir, "instr"},
                                                               {ProfileKind::ContextSensitiveIr, "cs-instr"},
                                                               {ProfileKind::Line, "autofdo"},
                                                               {ProfileKind::Probe, "csspgo"}};
  const std::string source = options.at("recipe");
  const auto& profile = generation.products.profile;
  overrides.recipe = !contains(source, "/") && !source.ends_with(".toml") ? source
                     : profile                                            ? stand_ins.at(profile->kind)
                                                                          : "baseline";
  Strings assignments =
      assignments_for(options, {"lto", "strip", "bolt", "layout", "instrument", "sampling"});
  append(assignments, overrides.assignments);
  overrides.assignments = assignments;
  Strings llvm = options.at("llvm");
  append(llvm, overrides.llvm_options);
  overrides.llvm_options = llvm;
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
