#include "pgoloop/tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/driver/comparison.hpp"
#include "pgoloop/store/speeds.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "steps.hpp"

namespace pgoloop::tune {
namespace {

// Shares of the budget.
constexpr double for_each_look = 0.03;
constexpr double for_confirming = 0.12;
// A step stays if it seems to gain this much. Proof would take too long, and a wrong guess costs little.
constexpr double least_gain = 0.005;

struct Entry {
  Candidate candidate;
  std::string outcome;
  std::optional<driver::Subject> built;
  Json speed;           // against the best at the time
  double estimate = 1;  // against instr, through the steps that led here
  std::string why;

  const store::Generation& generation() const { return *built->generation; }
};

bool may_still_win(const compare::Speed& so_far) {
  return !(so_far.interval && so_far.interval->high < 1 + least_gain) &&
         !(so_far.pairs >= 15 && so_far.ratio < 0.98);
}

class Search {
 public:
  Search(const fs::path& project, const fs::path& store_root, const TuneRequest& request,
         const driver::Observer& observer)
      : project_(project),
        store_root_(store_root),
        request_(request),
        observer_(observer),
        comparer_(project, store_root, request.overrides, observer) {
    if (comparer_.config().bench.command.empty())
      throw bad_input("tuning needs a benchmark", "set command under [bench], or give --bench");
  }

  Tuned run() {
    const driver::RunResult first = build({}, nullptr, store::Standing::Aside, "instr");
    if (first.error) return {first, {}};
    entries_.push_back({{}, "start", subject_of(first)});
    // One pair, so that a broken benchmark is not held against every candidate.
    driver::require_use_of_build(
        comparer_.speed(*best().built, *best().built, [](const compare::Speed&) { return false; }));
    for (const Step& step : all_steps()) {
      const bool applies = step.needs != (best().candidate.samples() ? Needs::Counts : Needs::Samples);
      if (applies && (request_.steps.empty() || std::ranges::count(request_.steps, step.name) > 0))
        try_step(step);
    }
    const Json confirmation = best_ == 0 ? Json() : measure(entries_.front(), best(), for_confirming, {});
    if (best_ != 0 && !is_convincing(confirmation)) {
      entries_[best_].outcome = "not confirmed";
      best_ = 0;
    }
    if (is_too_large(best())) {
      throw refusal(
          fmt::format("instr has {} of code, which is over the limit, and nothing smaller was faster",
                      format_bytes(driver::code_bytes(best().generation()))),
          "raise the limit");
    }
    entries_[best_].outcome = "winner";
    write_recipe();
    return {build(best().candidate, &best(), store::Standing::Latest, request_.recipe_file),
            report(confirmation)};
  }

 private:
  const Entry& best() const { return entries_[best_]; }

  driver::Subject subject_of(const driver::RunResult& result) {
    return comparer_.generation(std::to_string(number(result.generation->id)));
  }

  // With `trained`'s profile, so that only the optimized build is new.
  driver::RunResult build(const Candidate& candidate, const Entry* trained, store::Standing standing,
                          const fs::path& recipe) {
    driver::RunRequest run{.overrides = request_.overrides, .standing = standing};
    run.overrides.recipe = recipe;
    // The record changes no code.
    if (standing == store::Standing::Aside) run.overrides.assignments.emplace_back("record_inlines=false");
    if (standing == store::Standing::Latest) run.label = request_.label;
    // Context-sensitive counts fit only the inlining that they were counted under.
    if (trained != nullptr && candidate.recipe != "cs-instr")
      run.profile = std::to_string(number(trained->generation().id));
    // With a profile --train is refused, unless BOLT has a use for it.
    if (run.profile && !contains(candidate.recipe_text(), "bolt.enabled")) run.overrides.train.clear();
    return driver::run_loop(project_, store_root_, run, observer_);
  }

  Json measure(const Entry& a, const Entry& b, double share_of_budget, const driver::Comparer::Judge& judge) {
    comparer_.config().bench.budget_seconds = share_of_budget * request_.budget_seconds;
    // However slow the benchmark is, an interval takes nine pairs.
    comparer_.config().bench.min_pairs = 9;
    return comparer_.speed(*a.built, *b.built, judge);
  }

  bool has_time_for(const Step& step) const {
    const auto& stages = best().generation().stages;
    const double one_build = std::ranges::max(stages, {}, &store::StageUse::seconds).seconds;
    const int builds = step.retrains || best().candidate.recipe == "cs-instr" ? 3 : 1;
    return clock_.seconds() + (builds + 1) * std::max(one_build, longest_build_) <=
           (1 - for_each_look - for_confirming) * request_.budget_seconds;
  }

  bool is_convincing(const Json& speed) const {
    return speed.at("verdict") == "faster" &&
           speed.at("interval").at(0).get<double>() >= 1 + request_.min_gain;
  }

  bool is_too_large(const Entry& entry) const {
    const auto bytes = static_cast<double>(driver::code_bytes(entry.generation()));
    return bytes > static_cast<double>(request_.max_code_bytes.value_or(UINT64_MAX)) ||
           bytes > (1 + request_.max_size_growth.value_or(HUGE_VAL)) *
                       static_cast<double>(driver::code_bytes(entries_.front().generation()));
  }

  void look_at(Entry& entry, const Step& step) {
    const fs::path recipe = store_root_ / "tune" / (entry.candidate.name() + ".toml");
    fs::create_directories(recipe.parent_path());
    replace_file(recipe, entry.candidate.recipe_text());
    const driver::RunResult result =
        build(entry.candidate, step.retrains ? nullptr : &best(), store::Standing::Aside, recipe);
    if (result.error) throw Error(*result.error);
    for (const store::StageUse& use : result.generation->stages)
      longest_build_ = std::max(longest_build_, use.seconds);
    entry.built = subject_of(result);
    entry.outcome = "too large";
    if (is_too_large(entry)) return;
    // From before a stop.
    entry.speed = last_speed(comparer_.store(), best().generation().id, entry.generation().id);
    const compare::BenchSettings& bench = comparer_.config().bench;
    if (entry.speed.is_null() || entry.speed.at("command") != bench.command ||
        entry.speed.at("metric") != bench.metric)
      entry.speed = measure(best(), entry, for_each_look, may_still_win);
    const double ratio = entry.speed.at("ratio");
    entry.estimate = best().estimate * ratio;
    entry.outcome = ratio >= 1 + least_gain ? "kept" : "dropped";
  }

  void try_step(const Step& step) {
    Entry entry{best().candidate.with(step), "no time"};
    if (has_time_for(step)) {
      observer_({.message = fmt::format("trying {} after {}", entry.candidate.name(),
                                        format_seconds(clock_.seconds()))});
      try {
        look_at(entry, step);
      } catch (const Error& error) {
        if (error.status() >= ExitStatus::Interrupted) throw;
        entry.outcome = "failed";
        entry.why = error.what();
      }
    }
    if (entry.outcome == "kept") best_ = entries_.size();
    entries_.push_back(std::move(entry));
  }

  void write_recipe() {
    const fs::path file = (project_ / request_.recipe_file).lexically_normal();
    replace_file(file, best().candidate.recipe_text());
    // Or it would count as a new source file, and every stage would run again.
    if (const auto inside = relative_inside(file, project_))
      add_byproducts(comparer_.store(),
                     {{*inside, {true, fs::last_write_time(file).time_since_epoch().count()}}});
  }

  Json report(const Json& confirmation) const {
    std::multimap<std::pair<bool, double>, Json, std::greater<>> ranked;
    for (const Entry& entry : entries_) {
      const bool is_measured = !entry.speed.is_null() || &entry == &entries_.front();
      ranked.emplace(std::pair(entry.outcome == "winner", is_measured ? entry.estimate : 0),
                     Json{{"name", entry.candidate.name()},
                          {"outcome", entry.outcome},
                          {"generation", entry.built ? Json(entry.generation().id) : Json()},
                          {"estimate", is_measured ? Json(entry.estimate) : Json()},
                          {"speed", entry.speed},
                          {"code_bytes", entry.built ? Json(driver::code_bytes(entry.generation())) : Json()},
                          {"why", entry.why}});
    }
    Json candidates = Json::array();
    for (const auto& [rank, candidate] : ranked) candidates.push_back(candidate);
    return {{"winner", best().candidate.name()},
            {"recipe_file", project_ / request_.recipe_file},
            {"speed", confirmation},
            {"candidates", candidates}};
  }

  const fs::path& project_;
  const fs::path& store_root_;
  const TuneRequest& request_;
  const driver::Observer& observer_;
  driver::Comparer comparer_;
  Stopwatch clock_;
  double longest_build_ = 0;
  std::vector<Entry> entries_;
  std::size_t best_ = 0;
};

}  // namespace

Tuned tune(const fs::path& project, const fs::path& store_root, const TuneRequest& request,
           const driver::Observer& observer) {
  Strings names;
  for (const Step& step : all_steps()) names.push_back(step.name);
  for (const std::string& name : request.steps) index_of(name, names, "step");
  if (!(request.min_gain >= 0 && request.min_gain < 1))
    throw bad_input(fmt::format("--min-gain: {} is not a share", request.min_gain), "write 0.02 for 2%");
  if (request.label) store::check_label_name(*request.label);
  require_output_file(request.recipe_file);
  const std::string old = read_head(request.recipe_file, 100);
  if (request.recipe_file.extension() != ".toml" ||
      !(old.empty() || old.starts_with("# Written by 'pgoloop tune'")))
    throw bad_input("will not write the winning recipe to " + request.recipe_file.string(),
                    "name a .toml file that is new, or that tune wrote");
  return Search(project, store_root, request, observer).run();
}

}  // namespace pgoloop::tune
