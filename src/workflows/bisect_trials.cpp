#include "bisect_trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/config/record.hpp"
#include "pgoloop/stages/reference.hpp"
#include "pgoloop/store/bisections.hpp"
#include "pgoloop/store/inlines.hpp"

namespace pgoloop::workflows {
namespace {

constexpr double stale_share_worth_a_word = 0.05;

// All tries have the same source.
Hash inputs_of(const Variant& variant) {
  Hasher hasher;
  hasher.add(exact_text(config::values_of(variant.plan)) + variant.toolchain.identity.hex);
  if (variant.profile) hasher.add(hash_file(variant.profile->file).hex);
  hasher.add(inlining::hash_of(variant.lines).hex);
  return hasher.finish();
}

void note_replay(const ReplayReport& replay, Try& result) {
  result.unmatched_lines = replay.unmatched;
  for (const ReplayProblem& problem : replay.problems) {
    if (problem.status == "broken") result.broken_lines.push_back(problem.text);
  }
}

std::string summary_of(const Try& result) {
  const std::string speed = result.speed ? fmt::format(" ({:.3f}x)", result.speed->ratio) : "";
  const bool needs_detail = result.verdict != TryVerdict::Good && result.verdict != TryVerdict::Bad;
  const std::string detail = needs_detail ? "; " + result.detail.substr(0, result.detail.find('\n')) : "";
  return fmt::format("{}{}: {}{}", name_of(result.verdict), speed, printable(result.what), printable(detail));
}

}  // namespace

void Trials::emit(const store::Event& event) const {
  add_event(setting_.store, setting_.job, event);
  setting_.observer(event);
}

void Trials::tell(const std::string& finding) {
  bisection_.findings.push_back(finding);
  save();
  emit({.stage = try_stage, .message = printable(finding)});
}

void Trials::save() const {
  save_bisection(setting_.store, setting_.job, setting_.question, bisection_);
}

store::Generation Trials::build(const Variant& variant) {
  if (clock_.seconds() > setting_.request.budget_seconds) throw OutOfBudget();
  pipeline::RunSpec spec{.workspace = {variant.source, setting_.store.root()},
                         .config = setting_.comparer.config(),
                         .toolchain = variant.toolchain,
                         .profile = variant.profile,
                         .aim = variant.aim};
  spec.config.plan = variant.plan;
  // The variant has the patch in its lines and its profile, unless it is to be trained.
  PatchSettings& patch = spec.config.plan.patch;
  patch.replay.clear();
  if (variant.profile || !fs::is_regular_file(variant.source / patch.profile)) patch = {};
  if (!variant.lines.empty()) {
    spec.replay = pipeline::steering("the bisection", variant.lines);
    spec.replay->series = variant.series;
    spec.config.plan.record_inlines = true;
  }
  store::Generation trial = pipeline::build_trial(spec, setting_.store, setting_.job, setting_.observer);
  Strings edited;
  for (const auto& [file, hash] : sources_of(setting_.store, trial)) {
    if (setting_.sources.contains(file) && setting_.sources.at(file) != hash) edited.push_back(file);
  }
  if (!edited.empty() && !setting_.request.only_checkout) {
    throw bad_input("the project was changed during the bisection: " + printable(join_first(edited, 3)),
                    "leave it as it is, and run the same command again to go on");
  }
  for (const store::StageUse& use : trial.stages) {
    if (use.kind == stages::BuildReference::kind) held_.insert(use.stage);
  }
  return trial;
}

DecisionSource Trials::decisions_of(Variant variant) {
  variant.plan.record_inlines = true;
  const store::Generation trial = build(variant);
  for (const store::StageUse& use : trial.stages) held_.insert(use.stage);
  return decisions(setting_.store, trial.products.report.inlines->record);
}

Try Trials::judge(const Variant& variant, const std::string& what, Care care) {
  std::vector<Try>& history = bisection_.history;
  Try result{.what = what, .inputs = inputs_of(variant), .was_judged_twice = care == Care::Twice};
  for (const Try& known : history) {
    if (known.inputs == result.inputs && (known.was_judged_twice || care == Care::Once)) return known;
  }

  const std::string name = fmt::format("{} {}", try_stage, history.size() + 1);
  const Stopwatch clock;
  emit({store::EventKind::Started, name, printable(what)});
  try {
    const Subject tried{.name = name, .generation = build(variant), .is_trial = true};
    result.build_seconds = clock.seconds();
    if (const auto& replay = tried.report().replay) note_replay(*replay, result);
    setting_.judge.judge(tried, care, result);
    const auto& staleness = tried.report().staleness;
    if (result.speed && result.verdict == TryVerdict::Bad && staleness &&
        staleness->share > stale_share_worth_a_word) {
      tell(fmt::format("{} of GOOD's profile does not fit that build, which may itself have cost speed.",
                       percent(staleness->share)));
    }
  } catch (const Error& error) {
    const bool is_the_build_s_fault = result.build_seconds == 0 && error.status() != ExitStatus::BadInput &&
                                      error.status() < ExitStatus::Interrupted;
    if (!is_the_build_s_fault) throw;
    result.verdict = TryVerdict::Skipped;
    result.detail = error.what();
  }
  history.push_back(result);
  save();
  discard_tries(setting_.store, held_);
  emit({store::EventKind::Finished, name, summary_of(result), clock.seconds()});
  return result;
}

Causes Trials::search(const std::vector<double>& heats, const std::string& noun,
                      const std::function<Variant(const ChangeSet&)>& variant_with, const JudgeChanges& known,
                      const std::function<bool(const Try&)>& is_void) {
  bisection_.changes = heats.size();
  std::string doubt;
  const Causes causes = find_causes(heats, [&](const ChangeSet& applied) {
    if (const TryVerdict verdict = known ? known(applied) : TryVerdict::Unclear;
        verdict != TryVerdict::Unclear)
      return verdict;
    // A few changes may be a cause, and all but a few its fix.
    const bool may_be_the_answer =
        std::min(applied.size(), heats.size() - applied.size()) <= max_changes_in_a_cause;
    const Try result = judge(variant_with(applied),
                             fmt::format("{} of {} as in BAD", applied.size(), counted(heats.size(), noun)),
                             may_be_the_answer ? Care::Twice : Care::Once);
    const bool proves_nothing = is_void && is_void(result);
    doubt = proves_nothing ? "the compiler inlined a call that a try forbade" : result.detail;
    return proves_nothing ? TryVerdict::Skipped : result.verdict;
  });
  const std::string suspects = counted(causes.suspects.size(), noun);
  if (causes.end == SearchEnd::Spread)
    tell(fmt::format("{} are bad together, but no few of them are.", suspects));
  if (causes.end == SearchEnd::Unclear) tell(fmt::format("Cannot tell among {}: {}.", suspects, doubt));
  return causes;
}

}  // namespace pgoloop::workflows
