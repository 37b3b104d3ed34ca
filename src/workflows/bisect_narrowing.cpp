// Each step has a good variant and a bad one, lists what differs, and hands a closer pair to the next.
#include "bisect_narrowing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bisect_culprits.hpp"
#include "bisect_decisions.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/workflows/bisect_search.hpp"
#include "pgoloop/workflows/naming.hpp"
#include "pgoloop/workflows/planning.hpp"

namespace pgoloop::workflows {
namespace {

constexpr const char* cannot_be_repeated =
    "when the two are built again, they are not good and bad; something outside the project may have changed";

Variant with_training_of(const Variant& other, Variant variant) {
  take_training(other.plan, variant.plan);
  variant.profile = other.profile;
  return variant;
}

bool have_one_profile(const Variant& a, const Variant& b) {
  return a.profile && b.profile ? a.profile->file == b.profile->file : !a.profile && !b.profile;
}

Variant without_lines(Variant variant) {
  variant.lines.clear();
  return variant;
}

class Narrowing {
 public:
  Narrowing(const BisectRequest& request, Comparer& comparer, const BisectEnds& ends, Trials& trials,
            Bisection& bisection)
      : request_(request), comparer_(comparer), ends_(ends), trials_(trials), bisection_(bisection) {
    bad_.source = source_of(*ends.bad.generation, sources_, project(), scratch_.path());
    require_patch_as_built();
    good_ = bad_;
    good_.profile = ends.good.profile;
    if (ends.good.is_reference) {
      good_.plan = without_optimizations(bad_.plan);
      good_.lines.clear();
      return;
    }
    const Plan recorded = config::plan_of(*ends.good.generation, bad_.plan).value();
    for (const PlanChange& change : plan_changes(recorded, bad_.plan)) change.undo(recorded, good_.plan);
    take_training(recorded, good_.plan);
    changed_files_ = changed_sources(sources_of(comparer.store(), *ends.good.generation), sources_);
  }

  void run() {
    if (ends_.good.is_reference && is_bad(good_, "neither a profile nor LTO")) {
      return findings_.blame(
          {CulpritKind::Toolchain, "pgoloop's own flags",
           "It is bad with neither a profile nor LTO. 'pgoloop show --commands' has what was still added."});
    }
    if (env_differs())
      trials_.tell("[build] env differs too. It is not stored, so every try has the present one.");
    if (blames_replay() || blames_source_or_toolchain()) return;
    if (builds_differ()) return narrow_settings();
    blame_env("they have the same source, toolchain, settings and profile");
  }

 private:
  const fs::path& project() const { return comparer_.workspace().project; }

  void require_patch_as_built() const {
    const std::optional<ReplayReport>& replay = ends_.bad.report().replay;
    const std::string& patch = bad_.plan.patch.replay;
    if (!replay || replay->source != patch || replay->lines_hash == inlining::hash_of(bad_.lines)) return;
    throw bad_input(fmt::format("{} is no longer what {} was built with", printable(patch), ends_.bad.name),
                    "restore that file, or build BAD again with 'pgoloop run --profile'");
  }

  bool builds_differ() const {
    return !have_one_profile(good_, bad_) || !plan_changes(good_.plan, bad_.plan).empty();
  }
  bool were_trained_alike() const {
    const auto as_trained = [](const Subject& end) -> std::optional<Hash> {
      if (!end.profile) return std::nullopt;
      return end.report().unshaped_profile.value_or(end.generation->products.profile->hash);
    };
    return as_trained(ends_.good) == as_trained(ends_.bad);
  }
  bool toolchains_differ() const {
    return ends_.good.generation->origin.toolchain.identity !=
           ends_.bad.generation->origin.toolchain.identity;
  }

  bool env_differs() const {
    return config::plan_of(*ends_.good.generation)->env_hash !=
           config::plan_of(*ends_.bad.generation)->env_hash;
  }

  // For when nothing that can be built again explains it.
  void blame_env(const std::string& otherwise) {
    if (!env_differs()) throw CannotTell{otherwise};
    findings_.blame({CulpritKind::Setting, "build.env", "No other difference explains it."});
  }

  bool is_bad(const Variant& variant, const std::string& what) {
    const Try result = trials_.judge(variant, what, Care::Twice);
    if (result.verdict == TryVerdict::Good || result.verdict == TryVerdict::Bad)
      return result.verdict == TryVerdict::Bad;
    throw CannotTell{fmt::format("there is no verdict on a build with {}: {}", what, result.detail)};
  }

  // A generation that was built with a replay may be good or bad by that alone. A patch that both have is in
  // every try.
  bool blames_replay() {
    const bool in_good = ends_.good.report().replay.has_value();
    const bool in_bad = ends_.bad.report().replay.has_value();
    if (!in_good && !in_bad) return false;
    const bool have_one_patch =
        in_good && in_bad && ends_.bad.report().replay->source == bad_.plan.patch.replay &&
        ends_.good.report().replay->lines_hash == ends_.bad.report().replay->lines_hash;
    if (have_one_patch) return false;
    const Variant good = without_lines(good_);
    const Variant bad = without_lines(bad_);
    const bool is_all = !builds_differ() && changed_files_.empty() && !toolchains_differ() && !env_differs();
    const auto record_of = [&](const Subject& end) {
      return decisions(comparer_.store(), inlines_of(*end.generation).record);
    };
    const auto blame_replay_of = [&](const Subject& end) {
      const std::string& source = end.report().replay->source;
      trials_.tell(fmt::format("The cause is the replay of {} in {}.", source, end.name));
      findings_.blame({CulpritKind::Setting, "replay", fmt::format("{} replays {}.", end.name, source)});
    };
    if (in_bad && ((is_all && !in_good) || !is_bad(bad, "BAD's own heuristics in place of its replay"))) {
      blame_replay_of(ends_.bad);
      decisions_.from(bad, Base::Good, record_of(ends_.bad), bad);
      return true;
    }
    const bool can_rebuild_good = changed_files_.empty() && !toolchains_differ();
    if (in_good && can_rebuild_good &&
        (is_all || is_bad(good, "GOOD's own heuristics in place of its replay"))) {
      blame_replay_of(ends_.good);
      decisions_.from(good, Base::Bad, record_of(ends_.good), bad);
      return true;
    }
    return false;
  }

  // Every later try has BAD's source and toolchain.
  bool blames_source_or_toolchain() {
    if (changed_files_.empty() && !toolchains_differ()) return false;
    const std::string source = "BAD's source";
    const std::string what = toolchains_differ() ? "BAD's source and toolchain" : source;
    Variant crossed = good_;
    crossed.aim = pipeline::Aim::TrialWithStaleness;
    if (builds_differ() && !is_bad(crossed, what + ", and the rest of GOOD")) {
      trials_.tell(changed_files_.empty() ? "The toolchain differs, but is not the cause."
                                          : "The source differs, but is not the cause.");
      return false;
    }
    if (toolchains_differ() && !changed_files_.empty())
      crossed.toolchain = plan_from_generation(comparer_.workspace(), {}, *ends_.good.generation).toolchain;
    if (!changed_files_.empty() &&
        (!toolchains_differ() || is_bad(crossed, source + ", and the rest of GOOD"))) {
      blame_source();
    } else {
      blame_toolchain();
    }
    return true;
  }

  void blame_source() {
    const store::GenerationOrigin& good = ends_.good.generation->origin;
    const store::GenerationOrigin& bad = ends_.bad.generation->origin;
    findings_.blame({CulpritKind::Source, join_first(changed_files_, 5),
                     counted(changed_files_.size(), "file") + " changed."});
    if (!good.source_revision || !bad.source_revision || good.source_revision == bad.source_revision)
      return trials_.tell("The cause is in the source, and the two were not built from different commits.");
    trials_.tell("The cause is in the source, which git can narrow to a commit.");
    if (good.source_dirty == true || bad.source_dirty == true)
      trials_.tell("One of the two had edits that were not committed, and git will not see those.");
    Strings step = {"pgoloop", "--store", comparer_.store().root(), "bisect", "--checkout"};
    for (const Subject* end : {&ends_.good, &ends_.bad})
      step.push_back(std::to_string(number(end->generation->id)));
    append(step, request_.judge_flags);
    bisection_.git_bisect =
        shell_join({"git", "bisect", "start", *bad.source_revision, *good.source_revision}) +
        " && git bisect run " + shell_join(step);
  }

  void blame_toolchain() {
    const store::ToolchainRecord& good = ends_.good.generation->origin.toolchain;
    const store::ToolchainRecord& bad = ends_.bad.generation->origin.toolchain;
    trials_.tell("The cause is the toolchain.");
    findings_.blame({CulpritKind::Toolchain, "clang " + bad.version,
                     fmt::format("GOOD has {} at {}, and BAD {} at {}.", good.version, good.clang,
                                 bad.version, bad.clang)});
    if (!find_program(good.clang)) return;
    // A profile may be too new for that compiler, and a later run will train again anyway.
    Variant mended = with_training_of(good_, bad_);
    mended.toolchain = find_toolchain(good.clang);
    if (mended.toolchain.identity == good.identity)
      findings_.offer({.set = {"toolchain.clang=" + Document::of(good.clang).text()}}, mended);
  }

  // The profile is one more change, after the settings, unless one of those made it differ.
  void narrow_settings() {
    std::vector<PlanChange> changes = plan_changes(good_.plan, bad_.plan);
    const std::size_t the_profile = changes.size();
    const auto reshapes = [&](const PlanChange& change) {
      return were_trained_alike() && change.reshapes_profile();
    };
    if (!have_one_profile(good_, bad_) && std::ranges::none_of(changes, reshapes))
      changes.push_back(profile_change());
    const auto undone = [&](const ChangeSet& set) {
      Variant variant = bad_;
      for (const std::size_t change : set) {
        if (change == the_profile) variant = with_training_of(good_, variant);
        if (change != the_profile) changes[change].undo(good_.plan, variant.plan);
        if (reshapes(changes[change])) variant.profile = good_.profile;
      }
      return variant;
    };
    const bool can_mix = bad_.profile && !obstacle_to_mixing(good_.profile, *bad_.profile);
    if (the_profile == 0 && can_mix) {
      findings_.blame(culprit_of(changes.front()));
      return narrow_functions(good_, bad_);
    }
    const Causes causes =
        trials_.search(std::vector<double>(changes.size()), "setting",
                       [&](const ChangeSet& applied) { return undone(all_but(applied, changes.size())); });
    if (causes.end == SearchEnd::NoneIsBad || causes.end == SearchEnd::AllIsGood)
      return blame_env(cannot_be_repeated);
    if (causes.each.empty()) throw CannotTell{"no setting could be singled out"};

    // The profile can be narrowed further. So can LTO, by what it lets be inlined.
    const ChangeSet blamed = causes.all();
    std::size_t deeper = the_profile;
    if (blamed.size() == 1 && changes[blamed.front()].name == "lto") deeper = blamed.front();
    Causes lasting;
    ChangeSet partners;
    for (const ChangeSet& cause : causes.each) {
      Strings names;
      for (const std::size_t change : cause)
        names.push_back(change == the_profile ? "the profile" : changes[change].name);
      trials_.tell(
          fmt::format("Of {}, a cause is {}.", counted(changes.size(), "difference"), join(names, " with ")));
      if (std::ranges::count(cause, deeper) == 0) lasting.each.push_back(cause);
      if (std::ranges::count(cause, deeper) > 0) partners = cause;
    }
    Causes named = lasting;
    std::erase(partners, deeper);
    if (!partners.empty()) named.each.push_back(partners);
    findings_.blame(named, [&](std::size_t change) { return culprit_of(changes[change]); });
    const Variant mended = undone(lasting.all());
    Fix undoing;
    for (const std::size_t change : lasting.all()) changes[change].add_undoing(mended.plan, undoing);
    findings_.keep(undoing, !partners.empty());
    if (lasting.each.size() == causes.each.size()) return findings_.offer({}, mended);

    findings_.blame(culprit_of(changes[deeper]));
    ChangeSet all_undone = lasting.all();
    all_undone.push_back(deeper);
    const Variant good = undone(all_undone);
    if (deeper == the_profile && can_mix) return narrow_functions(good, mended);
    decisions_.between(good, mended, mended);
    Fix going_back;
    changes[deeper].add_undoing(good.plan, going_back);
    if (!bisection_.fix && changes[deeper].name != "profile") findings_.offer(going_back, good);
  }

  PlanChange profile_change() const {
    const std::string& good = good_.plan.recipe.source;
    const std::string& bad = bad_.plan.recipe.source;
    if (good != bad) return {"recipe", Document::of(good).text(), Document::of(bad).text()};
    const auto hash_of = [](const Variant& side) {
      return side.profile ? side.profile->file.filename().string().substr(0, 8) : "none";
    };
    return {"profile", hash_of(good_), hash_of(bad_)};
  }

  void narrow_functions(const Variant& good, const Variant& bad) {
    const profile::Mixer mixer(bad.toolchain, good.profile, *bad.profile, scratch_.path());
    const std::vector<profile::Mixer::Difference>& functions = mixer.differences();
    if (functions.empty()) throw CannotTell{"the two profiles have the same counts, apart from their scale"};
    const auto names_in = [&](const ChangeSet& set) {
      std::set<std::string> names;
      for (const std::size_t function : set) names.insert(functions[function].name);
      return names;
    };
    const auto mixed = [&](const ChangeSet& applied, const std::string& file) {
      Variant variant = bad;
      variant.profile = mixer.mix(names_in(all_but(applied, functions.size())), scratch_.path() / file);
      return variant;
    };
    std::vector<double> heats;
    for (const profile::Mixer::Difference& function : functions) heats.push_back(function.heat());
    const Causes causes =
        trials_.search(heats, "function", [&](const ChangeSet& applied) { return mixed(applied, "try"); });
    if (causes.end == SearchEnd::NoneIsBad && !good.profile) {
      trials_.tell("It is bad with any profile, even one without counts.");
      return decisions_.between(good, bad, bad);
    }
    if (causes.end == SearchEnd::NoneIsBad || causes.end == SearchEnd::AllIsGood)
      return blame_env(cannot_be_repeated);
    if (causes.each.empty())
      throw CannotTell{"the cause is in the profile, but no function could be singled out"};

    const ChangeSet blamed = causes.all();
    findings_.blame(causes, [&](std::size_t function) { return culprit_of(functions[function]); });
    const std::set<std::string> names = names_in(blamed);
    Strings shown;
    for (const std::string& name : names) shown.push_back(profile::display_name(name));
    trials_.tell(fmt::format("The counts differ in {}, and the cause is in {}.",
                             counted(functions.size(), "function"), join(shown, " and ")));
    const Variant patched = mixed(all_but(blamed, functions.size()), "patched");
    // The file has BAD's counts for the other functions, and so those of an earlier patch.
    std::set<std::string> all_patched = names;
    all_patched.insert(bad.plan.patch.functions.begin(), bad.plan.patch.functions.end());
    findings_.offer(
        {.kind = FixKind::Profile, .set = {"patch.functions=" + Document::of(all_patched).text()}}, patched,
        read_file(patched.profile->file));
    decisions_.between(mixed({}, "good"), mixed(blamed, "bad"), bad);
  }

  const BisectRequest& request_;
  Comparer& comparer_;
  const BisectEnds& ends_;
  Trials& trials_;
  Bisection& bisection_;
  TemporaryDirectory scratch_{comparer_.store().scratch_directory()};
  SourceHashes sources_ = sources_of(comparer_.store(), *ends_.bad.generation);
  Strings changed_files_;
  Variant bad_ = variant_of(ends_.bad, comparer_);
  Variant good_;
  Findings findings_{bisection_, trials_, comparer_, request_.folder};
  DecisionNarrowing decisions_{trials_, findings_, sources_};
};

}  // namespace

Variant variant_of(const Subject& subject, Comparer& comparer) {
  const pipeline::RunSpec spec = plan_from_generation(comparer.workspace(), {}, *subject.generation);
  Variant variant{spec.config.plan, spec.toolchain, spec.workspace.project, subject.profile};
  const std::string& patch = variant.plan.patch.replay;
  if (fs::is_regular_file(variant.source / patch))
    variant.lines = inlining::read_replay_file(variant.source / patch);
  return variant;
}

void narrow(const BisectRequest& request, Comparer& comparer, const BisectEnds& ends, Trials& trials,
            Bisection& bisection) {
  Narrowing(request, comparer, ends, trials, bisection).run();
}

}  // namespace pgoloop::workflows
