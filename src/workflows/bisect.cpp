// A bisection as a job: what is refused before it, how it resumes, and how it ends.
#include "pgoloop/workflows/bisect.hpp"

#include <fmt/core.h>

#include "bisect_narrowing.hpp"
#include "bug_report.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/project_files.hpp"
#include "pgoloop/store/bisections.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {
namespace {

void check_request(const BisectRequest& request, Comparer& comparer) {
  if (request.test && (request.overrides.bench_command || request.overrides.bench_metric))
    throw bad_input("--test and --bench each say what is bad", "drop one of them");
  if (trim(request.test.value_or(comparer.config().bench.workload.command)).empty())
    throw bad_input("a bisection needs something to judge builds by",
                    "set command under [bench], or give --bench or --test");
  if (!(request.least_share > 0 && request.least_share < 1))
    throw bad_input(fmt::format("--min-share: {} is not a share", request.least_share), "write 0.25 for 25%");
  if (!fs::is_directory(request.folder)) {
    if (fs::exists(request.folder))
      throw bad_input(display_path(request.folder) + " is no folder", "name another with --output");
    require_output_file(request.folder.has_filename() ? request.folder : request.folder.parent_path());
  }
}

BisectEnds ends_of(const BisectRequest& request, Comparer& comparer) {
  const Subject bad = comparer.generation(request.bad);
  const bool is_reference = comparer.names_reference(request.good);
  const Subject good = is_reference ? comparer.reference_of(bad) : comparer.generation(request.good);
  if (!is_reference && good.generation->id == bad.generation->id)
    throw bad_input(fmt::format("GOOD and BAD are both {}", bad.name), "'pgoloop list' shows the others");
  for (const Subject* end : {&good, &bad}) {
    if (!end->is_built() || !config::plan_of(*end->generation))
      throw bad_input(end->name + " has no build to judge", "make one with 'pgoloop run --profile'");
    if (!request.only_checkout && sources_of(comparer.store(), *end->generation).empty()) {
      throw bad_input(
          fmt::format("the store does not say what source {} was built from", end->name),
          fmt::format("build it here with 'pgoloop run --profile {}'", number(end->generation->id)));
    }
  }
  return {good, bad};
}

Hash question_of(const BisectRequest& request, const BisectEnds& ends, const compare::BenchSettings& bench) {
  engine::Key key = key_of(bench);
  key("good", ends.good.name);
  key("bad", ends.bad.name);
  key("test", request.test);
  key("share", request.least_share);
  key("checkout", request.only_checkout);
  return key.hash();
}

class Session {
 public:
  Session(const BisectRequest& request, Comparer& comparer, const BisectEnds& ends, JobId job,
          const Observer& observer)
      : request_(request),
        comparer_(comparer),
        ends_(ends),
        question_(question_of(request, ends, comparer.config().bench)),
        judge_(comparer, request, ends.good),
        trials_({request, comparer, judge_, comparer.store(), job, question_, observer,
                 sources_of(comparer.store(), *ends.bad.generation)},
                bisection_) {}

  const Bisection& bisection() const { return bisection_; }

  void run() {
    resume();
    try {
      search();
    } catch (const CannotTell& stuck) {
      end(BisectionStatus::CannotTell, "cannot tell: " + stuck.why,
          "use a steadier judge such as --metric instructions, raise budget under [bench], or lower "
          "--min-share");
    } catch (const OutOfBudget&) {
      end(BisectionStatus::OutOfBudget,
          fmt::format("the budget ran out after {} tries", bisection_.history.size()),
          "run the same command again to go on");
    }
  }

 private:
  // One that came to an answer starts afresh, since what judges it may have changed.
  void resume() {
    const std::optional<Bisection> earlier =
        request_.restart ? std::nullopt : last_bisection(comparer_.store(), question_);
    if (!earlier) return;
    if (request_.only_checkout && earlier->status == BisectionStatus::Found)
      bisection_.speed = earlier->speed;
    const bool is_unfinished =
        earlier->status == BisectionStatus::Running || earlier->status == BisectionStatus::OutOfBudget;
    if (!is_unfinished || request_.only_checkout) return;
    bisection_.speed = earlier->speed;
    bisection_.history = earlier->history;
    // A build may have failed only because the disk was full.
    std::erase_if(bisection_.history, [](const Try& each) { return each.verdict == TryVerdict::Skipped; });
  }

  [[noreturn]] void end(BisectionStatus status, const std::string& message, const std::string& hint) {
    bisection_.status = status;
    trials_.save();
    throw refusal(message, hint);
  }

  void search() {
    if (const auto surprise = judge_.compare_ends(ends_.bad, bisection_.speed)) {
      end(BisectionStatus::NoDifference, "there is nothing to bisect: " + *surprise,
          request_.test ? R"(GOOD comes first, and the test finds the programs in "$PGOLOOP_BUILD")"
                        : "GOOD comes first; a small difference needs a longer budget under [bench], or "
                          "--metric instructions");
    }
    trials_.save();
    if (request_.only_checkout) {
      judge_checkout();
    } else {
      narrow(request_, comparer_, ends_, trials_, bisection_);
      if (!bisection_.fix && !bisection_.git_bisect) trials_.tell("No fix could be confirmed.");
      if (request_.test) leave_bug_report();
    }
    bisection_.status = BisectionStatus::Found;
    trials_.save();
  }

  // It is trained anew if it can be, so that a stale profile is not taken for a slow commit.
  void judge_checkout() {
    Variant variant = variant_of(ends_.bad, comparer_);
    if (!request_.test && !variant.plan.workloads.empty()) variant.profile.reset();
    trials_.judge(variant, "the present source", Care::Twice);
  }

  void leave_bug_report() {
    const fs::path& project = comparer_.workspace().project;
    const fs::path folder = project / request_.folder / "llvm-report";
    if (!write_bug_report(comparer_.store(), ends_.bad, bisection_.culprits, *request_.test, folder)) return;
    bisection_.bug_report = folder;
    for (const fs::directory_entry& file : fs::directory_iterator(folder))
      engine::record_own_file(comparer_.store(), project, file);
  }

  const BisectRequest& request_;
  Comparer& comparer_;
  const BisectEnds& ends_;
  Hash question_;
  Bisection bisection_{.good = ends_.good.name, .bad = ends_.bad.name};
  BuildJudge judge_;
  Trials trials_;
};

}  // namespace

Bisected bisect(const Workspace& workspace, const BisectRequest& request, const Observer& observer) {
  Comparer comparer(workspace, request.overrides, observer);
  check_request(request, comparer);
  const BisectEnds ends = ends_of(request, comparer);
  store::Store& store = comparer.store();
  if (store.is_read_only())
    throw failure("a bisection builds, and the store cannot be written to",
                  "check its permissions and free space");

  defer_interrupts();
  std::optional<store::RunningJob> own;
  if (!request.claimed) own = start_job(store, store::bisect_job, workspace.project);
  const JobId id = own ? own->id : *request.claimed;
  engine::Job job(store, id, observer, [] {});
  Session session(request, comparer, ends, id, observer);
  const std::optional<Error> error = job.attempt([&] {
    const FileLock turn = job.take_turn(hash_bytes(store::bisect_job), "another bisection");
    const std::optional<Error> ending = job.attempt([&] { session.run(); });
    discard_tries(store, {});
    if (ending) throw Error(*ending);
  });
  finish_job(store, id, std::nullopt, error);
  return {id, session.bisection(), error};
}

}  // namespace pgoloop::workflows
