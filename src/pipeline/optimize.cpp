#include "optimize.hpp"

#include <fmt/core.h>

#include "pgoloop/stages/contexts.hpp"
#include "pgoloop/stages/inlines.hpp"
#include "pgoloop/stages/options.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "replay_report.hpp"

namespace pgoloop::pipeline {
namespace {

constexpr int max_replay_builds = 5;

std::optional<ProfileKind> kind_of(const std::optional<StoredProfile>& profile) {
  return profile ? std::optional(profile->kind) : std::nullopt;
}

Optimized build_and_record(const Run& run, const std::optional<StoredProfile>& profile,
                           const OptionSet& options, store::GenerationProducts& products) {
  Optimized optimized{.build = run.build(StageKind::Optimize, options), .options = options};
  products.build_stage = optimized.build.stage;
  products.build_directory = optimized.build.directory;
  products.report.outputs = optimized.build.binaries;
  products.report.flags = {options.prelink_flags(), options.postlink_flags()};
  if (options.record_inlines)
    optimized.inlines =
        stages::record_inlines(run.job, {optimized.build, profile, options.replay.only_refusals_of});
  products.report.inlines = optimized.inlines;
  return optimized;
}

bool has_shim(const Run& run) {
  return buildsys::system_named(run.plan().build.system)->traits().takes_guide;
}

// The suffixes of another build match nothing in this one, where placeholders stand for them.
DecisionSource without_promotions(const DecisionSource& decisions) {
  return [decisions](const DecisionVisitor& visit) {
    decisions([&](InlineDecision decision) {
      decision.callee.resize(without_promotion(decision.callee).size());
      decision.caller.resize(without_promotion(decision.caller).size());
      visit(decision);
    });
  };
}

inlining::Spellings spellings_in(const Run& run, const Build& build) {
  const shim::TreeLayout tree = stages::tree_of(run.job.store(), build);
  const bool has_placeholders = has_shim(run);
  inlining::Spellings spellings;
  for (const shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (command.kind != shim::CommandKind::Compile) continue;
    spellings.add_object(tree.kept_object_of(command),
                         has_placeholders ? shim::promotion_placeholder(unit_of(tree, command)) : "");
  }
  return spellings;
}

void refuse_crashing_lines(const ReplayInput& input, const profile::Profile& profile) {
  const inlining::ReplayMode mode = input.settings.loader.mode;
  if (mode == inlining::ReplayMode::Negative || mode == inlining::ReplayMode::Off) return;
  const inlining::ReplayLine* line = stages::line_without_context(input.lines, profile);
  if (line == nullptr) return;
  const std::string place =
      line->number > 0 ? fmt::format("{}:{}", input.source, line->number) : input.source;
  throw bad_input(fmt::format("{}: the flat profile has no context for this call, and having the sample "
                              "loader inline it would crash clang\n  {}",
                              place, printable(format_line(*line))),
                  "give the line to the cgscc inliner, or use a nested profile (recipe csspgo)");
}

Optimized replay_builds(const Run& run, const std::optional<StoredProfile>& profile, OptionSet options,
                        store::GenerationProducts& products) {
  const ReplayInput& input = *run.spec.replay;
  const store::Store& store = run.job.store();
  if (input.lines.empty()) run.job.note(input.source + " lists no inline decisions");
  if (profile) refuse_crashing_lines(input, stages::file_of(store, *profile));

  inlining::Replay replay(input.lines, input.settings, kind_of(profile));
  for (const std::string& caller : input.callers) replay.expect_caller(caller);
  ReplaySeries* const series = input.series.get();
  if (series != nullptr ? !replay.recall(series->lessons) : replay.needs_reference()) {
    const Optimized reference = build_and_record(run, profile, options, products);
    const DecisionSource known = [&](const DecisionVisitor& visit) {
      decisions(store, reference.inlines->record)(visit);
      if (series != nullptr) (has_shim(run) ? without_promotions(series->likely) : series->likely)(visit);
    };
    replay.learn_reference(known, spellings_in(run, reference.build));
  }
  std::set<std::string> callees;
  for (const inlining::ReplayLine& line : input.lines) {
    if (series != nullptr) callees.insert(bare_name(line.callee));
  }
  Optimized last;
  int builds = 0;
  for (bool could_do_better = true; could_do_better && builds < max_replay_builds; ++builds) {
    options.replay = replay.render();
    options.replay.only_refusals_of = {callees.begin(), callees.end()};
    last = build_and_record(run, profile, options, products);
    could_do_better = replay.review(decisions(store, last.inlines->record), spellings_in(run, last.build));
  }
  // Without placeholders, the names in one build's keys are of no use to the next.
  if (series != nullptr && has_shim(run)) replay.add_to(series->lessons);
  products.report.replay = report_on(replay, input.source, builds);
  products.report.replay->lines_hash = inlining::hash_of(input.lines);
  for (const std::string& note : notes_on(*products.report.replay)) run.job.note(note);
  return last;
}

}  // namespace

Optimized optimize(const Run& run, const std::optional<StoredProfile>& profile,
                   store::GenerationProducts& products) {
  for (const std::string& note : stages::settings_without_effect(run.plan(), kind_of(profile)))
    run.job.note(note);
  OptionSet options = run.options_with(profile);
  options.record_inlines = run.plan().record_inlines;
  stages::add_runtime(options, run.plan(), run.setup.toolchain);
  options.fat_libraries = run.plan().build.fat_libraries;
  for (const stages::PostLinkStep* step : stages::post_link_steps(run.plan())) step->adjust_options(options);
  if (run.spec.replay) return replay_builds(run, profile, options, products);
  return build_and_record(run, profile, options, products);
}

}  // namespace pgoloop::pipeline
