#include "pgoloop/stages/tests.hpp"

#include <fmt/format.h>

#include "pgoloop/buildsys/borrowed_tree.hpp"
#include "pgoloop/buildsys/seal.hpp"
#include "pgoloop/stages/deployment.hpp"
#include "pgoloop/stages/workload.hpp"

namespace pgoloop::stages {

namespace {

using reference::TestResult;

collect::Workload as_workload(const VerifySettings& settings) {
  return {.name = "test", .command = settings.command, .timeout = settings.timeout};
}

class AsInTheBuild : public collect::Collector {
 public:
  explicit AsInTheBuild(const buildsys::BorrowedTree& tree) : tree_(tree) {}

  void prepare(collect::Part, ProcessSpec& spec) override {
    for (const auto& [name, value] : tree_.environment()) spec.environment[name] = value;
    spec.input = Input::Nothing;
  }

 private:
  const buildsys::BorrowedTree& tree_;
};

// "make check" may link a program again, but the generation's are those that were audited and verified.
class KeptBinaries {
 public:
  KeptBinaries(const Build& build, const fs::path& scratch) : build_(build), folder_(scratch) {
    for (std::size_t i = 0; i < build.binaries.size(); ++i)
      fs::create_hard_link(build.file_of(build.binaries[i]), kept(i));
  }

  KeptBinaries(const KeptBinaries&) = delete;
  KeptBinaries& operator=(const KeptBinaries&) = delete;

  // Renaming a file onto another link to itself does nothing.
  ~KeptBinaries() {
    std::error_code gone;
    for (std::size_t i = 0; i < build_.binaries.size(); ++i)
      fs::rename(kept(i), build_.file_of(build_.binaries[i]), gone);
  }

 private:
  fs::path kept(std::size_t index) const { return folder_.path() / std::to_string(index); }

  const Build& build_;
  TemporaryDirectory folder_;
};

}  // namespace

void RunTests::key(Key& key) const {
  key("the build", build.stage);
  key("verify.command", builder.setup.plan.verify.command);
  key("verify.timeout", builder.setup.plan.verify.timeout);
}

Change RunTests::what_changed(const Earlier& earlier, const Output& failure) const {
  if (failure) return "they failed last time";
  return WorkloadOnBuild{builder.setup, as_workload(builder.setup.plan.verify), build}.what_changed(earlier);
}

RunTests::Output RunTests::run(Workplace& place) const {
  const Setup& setup = builder.setup;
  const collect::Workload workload = as_workload(setup.plan.verify);
  buildsys::Seal seal(site_of(setup, build, place).tree);
  Output failure;
  try {
    const buildsys::BorrowedTree borrowed(site_of(setup, build, place), builder.system);
    const KeptBinaries kept(build, place.directory);
    AsInTheBuild as_in_the_build(borrowed);
    if (WorkloadOnBuild{setup, workload, build}.run(place, as_in_the_build).empty())
      place.note(
          R"([verify] command ran none of the outputs, so it proves nothing; they are in "$PGOLOOP_BUILD")");
  } catch (const Error& error) {
    if (error.status() != ExitStatus::Failed) throw;
    failure =
        fmt::format("{}\n  the whole log is in {}",
                    replace_all(error.what(), "the workload ", "the command "), display_path(place.log));
  }
  for (const Binary& binary : build.binaries) {
    if (hash_file(build.file_of(binary)) == binary.hash) continue;
    throw refusal(fmt::format("[verify] command changed {} in place", binary.path.string()),
                  "have it work on a copy");
  }
  seal.accept_own_changes();
  place.summarize(failure ? "failed" : "passed");
  return failure;
}

TestVerdict run_tests(engine::Job& job, const RunTests& stage, const std::optional<Build>& reference) {
  const RunTests::Output failed = job.run(stage);
  if (!failed) return {};
  const std::string fix_tests =
      "fix the tests or command under [verify]" + file_macro_advice(stage.builder.setup);
  if (!reference) {
    return {
        TestResult::FailedWithoutReference,
        refusal("the tests fail on the optimized build, and there is no reference to try them on: " + *failed,
                fix_tests)};
  }
  if (job.run(RunTests{stage.builder, *reference, true})) {
    return {TestResult::FailedOnBoth,
            failure("the tests fail on the reference too, so the optimization is not at fault: " + *failed,
                    fix_tests)};
  }
  return {TestResult::FailedOnOptimized,
          refusal("the tests pass on the reference, but fail on the optimized build: " + *failed,
                  "'pgoloop bisect reference GEN --test CMD' finds the place; the usual cause is undefined "
                  "behaviour, which -fsanitize=address,undefined may find; no_lto and "
                  "no_profile under [build] leave a file as it was")};
}

}  // namespace pgoloop::stages
