// Builds and judges the tries of a bisection, keeps its journal, and leaves no build behind.
#pragma once

#include "bisect_judge.hpp"
#include "pgoloop/pipeline/run.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "pgoloop/workflows/bisect_search.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {

// All that decides a try's build.
struct Variant {
  Plan plan;
  Toolchain toolchain;
  fs::path source;
  std::optional<profile::Profile> profile;
  std::vector<inlining::ReplayLine> lines;
  pipeline::Aim aim = pipeline::Aim::Trial;
  std::shared_ptr<pipeline::ReplaySeries> series;  // it only saves time
};

struct OutOfBudget {};

class Trials {
 public:
  struct Setting {
    const BisectRequest& request;
    Comparer& comparer;
    BuildJudge& judge;
    store::Store& store;
    JobId job;
    Hash question;
    Observer observer;
    SourceHashes sources;  // BAD's
  };

  Trials(Setting setting, Bisection& bisection) : setting_(std::move(setting)), bisection_(bisection) {}

  // From the journal if it has been judged before. One that cannot be built is skipped.
  Try judge(const Variant& variant, const std::string& what, Care care);
  // Finds the causes among changes that `noun` names. `known` may give a verdict without a try, and `is_void`
  // may reject a try's.
  Causes search(const std::vector<double>& heats, const std::string& noun,
                const std::function<Variant(const ChangeSet&)>& variant_with, const JudgeChanges& known = {},
                const std::function<bool(const Try&)>& is_void = {});
  // Its build stays until the end, so that replays can start from it.
  DecisionSource decisions_of(Variant variant);
  // Adds a sentence to the findings, and shows it.
  void tell(const std::string& finding);
  void save() const;

 private:
  store::Generation build(const Variant& variant);
  void emit(const store::Event& event) const;

  Setting setting_;
  Bisection& bisection_;
  Stopwatch clock_;
  std::set<StageId> held_;
};

}  // namespace pgoloop::workflows
