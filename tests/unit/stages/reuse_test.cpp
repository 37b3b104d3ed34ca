// Which changes make a build run again, with a build system that only says what it read.
#include <gtest/gtest.h>

#include "../scratch_store.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {
namespace {

class FakeSystem : public buildsys::BuildSystem {
 public:
  int builds = 0;
  std::function<void()> while_building = [] {};

  FakeSystem() : BuildSystem({.name = "fake", .takes_guide = false}) {}

  buildsys::BuildResult build(const buildsys::BuildRequest& request, const source::SourceTree&) override {
    ++builds;
    while_building();
    fs::create_directory(request.tree.build());
    fs::copy_file("/bin/true", request.tree.build() / "app");
    return {.outputs = {"app"}, .reads = {request.project / "main.c"}, .notes = {"a note"}};
  }
};

class Reuse : public testing::Test, protected ScratchStore {
 protected:
  Reuse() {
    write("main.c", "int main() {}");
    write("README", "hello");
  }

  // Runs a job of one build, and says whether it had to build.
  bool builds() {
    const store::RunningJob running = start_job(store, "run", project);
    engine::Job job(store, running.id, [](const store::Event&) {}, [] {});
    engine::ProjectFiles files(store, project, plan.build.ignore, {});
    const stages::Setup setup{.plan = plan, .host = host, .toolchain = toolchain, .files = files};
    const int before = system.builds;
    error = job.attempt([&] { last = build_project(job, {{setup, system}, StageKind::Optimize, options}); });
    notes = job.notes();
    return system.builds > before;
  }

  void SetUp() override { ASSERT_TRUE(builds()); }

  FakeSystem system;
  Plan plan;
  buildsys::HostSettings host;
  Toolchain toolchain;
  OptionSet options;

  Build last;
  Strings notes;
  std::optional<Error> error;
};

TEST_F(Reuse, NoChangeGivesTheSameBuildWithItsNotes) {
  const Build first = last;
  EXPECT_FALSE(builds());
  EXPECT_EQ(last.directory, first.directory);
  EXPECT_EQ(notes, Strings{"a note"});
}

TEST_F(Reuse, AFileThatWasNotReadDoesNotCount) {
  write("README", "goodbye");
  EXPECT_FALSE(builds());
}

TEST_F(Reuse, AnEditBuildsAndTakingItBackDoesNot) {
  write("main.c", "int main() { return 1; }");
  EXPECT_TRUE(builds());
  write("main.c", "int main() {}");
  EXPECT_FALSE(builds());
}

TEST_F(Reuse, ANewSourceFileBuildsUnlessItIsIgnored) {
  plan.build.ignore = {"vendor"};
  write("vendor/other.c", "");
  EXPECT_FALSE(builds());
  write("other.c", "");
  EXPECT_TRUE(builds());
}

TEST_F(Reuse, AnOptionBuilds) {
  options.set(LlvmOption::parse("-inline-threshold=1", ""));
  EXPECT_TRUE(builds());
}

TEST_F(Reuse, AnotherToolchainBuilds) {
  toolchain.identity = {"newer"};
  EXPECT_TRUE(builds());
}

TEST_F(Reuse, BuildSettingsCountButTheNumberOfJobsDoesNot) {
  host.jobs = 7;
  EXPECT_FALSE(builds());
  plan.build.args = {"-DX=1"};
  EXPECT_TRUE(builds());
  host.env = {{"X", "1"}};
  EXPECT_TRUE(builds());
}

TEST_F(Reuse, ADamagedOutputBuilds) {
  write_file(last.directory / "app", "damaged");
  EXPECT_TRUE(builds());
}

TEST_F(Reuse, AFailedBuildIsTriedAgain) {
  write("main.c", "broken");
  system.while_building = [] { throw failure("it broke"); };
  EXPECT_TRUE(builds());
  EXPECT_STREQ(error.value().what(), "it broke");
  EXPECT_TRUE(builds());
}

TEST_F(Reuse, ABuildDuringWhichASourceChangedIsNotTrusted) {
  write("main.c", "before");
  system.while_building = [&] {
    // File times move only every few milliseconds.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    write("main.c", "after");
  };
  builds();
  system.while_building = [] {};
  EXPECT_TRUE(builds());
}

}  // namespace
}  // namespace pgoloop::stages
