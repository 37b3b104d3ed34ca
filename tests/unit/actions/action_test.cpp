// The cache's logic, with a command that only says what it read and wrote.
#include "pgoloop/actions/action.hpp"

#include <gtest/gtest.h>

#include <random>

namespace pgoloop::actions {
namespace {

class Actions : public testing::Test {
 protected:
  Actions() { write_file(source, "one"); }

  // In a new tree each time. The command copies `source`, after a look at `shadow`.
  Outcome perform_with(const std::string& word = "") {
    const std::string call = "call-" + std::to_string(++calls_);
    tree = folder.path() / ("tree-" + std::to_string(calls_) + "-of-many");
    fs::create_directory(tree);
    const auto execute = [&](const Command&) {
      Observation run{.printed = {.errors = std::string("a\0warning", 9)}};
      run.accesses = {{.seen = fs::exists(shadow) ? Seen::Present : Seen::Missing, .path = shadow},
                      {.seen = Seen::Read, .path = source, .version = *version_of(source)},
                      {.seen = Seen::Written, .path = tree / "out"}};
      write_file(tree / "out", read_file(source));
      meanwhile(run);
      return run;
    };
    return perform(
        {.command = {{"copy", replace_all(word, "TREE", tree.string())}},
         .product = tree / "out",
         .execute = execute},
        {.tree = tree, .scratch = tree, .directory = tree, .call_id = call, .cache = Cache(cache)});
  }

  bool is_kept() {
    perform_with();
    return perform_with().reused;
  }

  TemporaryDirectory folder;
  CacheFolder cache{folder.path() / "cache"};
  fs::path source = folder.path() / "source";
  fs::path shadow = folder.path() / "shadow";
  fs::path tree;
  std::function<void(Observation&)> meanwhile = [](Observation&) {};

 private:
  int calls_ = 0;
};

TEST_F(Actions, AHitInAnotherTreeGivesTheOutputAndWhatWasPrinted) {
  const Outcome first = perform_with("-ITREE");
  const Outcome second = perform_with("-ITREE");
  EXPECT_TRUE(second.reused);
  EXPECT_EQ(read_file(tree / "out"), "one");
  EXPECT_EQ(second.printed.errors, first.printed.errors);
  EXPECT_EQ(second.missing, Strings{shadow});
}

TEST_F(Actions, EachStateOfAnInputHasItsOwnEntry) {
  perform_with();
  write_file(source, "two");
  EXPECT_FALSE(perform_with().reused);
  write_file(source, "one");
  EXPECT_TRUE(perform_with().reused);
}

TEST_F(Actions, APathThatWasMissingMustStayMissing) {
  perform_with();
  write_file(shadow, "");
  EXPECT_FALSE(perform_with().reused);
}

TEST_F(Actions, TheTreesPathInAMacroIsPartOfTheKey) {
  perform_with("-DHERE=TREE");
  EXPECT_FALSE(perform_with("-DHERE=TREE").reused);
}

TEST_F(Actions, AnOutputWithTheTreesPathIsNotKept) {
  meanwhile = [&](Observation&) {
    write_file(tree / "out", std::string((1 << 16) - 5, 'x') + tree.string());
  };
  EXPECT_FALSE(is_kept());
}

TEST_F(Actions, ARunDuringWhichAnInputChangedIsNotKept) {
  meanwhile = [&](Observation&) { write_file(source, "edited"); };
  perform_with();
  meanwhile = [](Observation&) {};
  EXPECT_FALSE(perform_with().reused);
}

TEST_F(Actions, AFailureIsNotKept) {
  meanwhile = [](Observation& run) { run.exit_status = 1; };
  EXPECT_FALSE(is_kept());
}

TEST_F(Actions, ARunThatWasNotSeenToWriteItsProductIsNotKept) {
  meanwhile = [](Observation& run) { run.accesses.pop_back(); };
  EXPECT_FALSE(is_kept());
}

TEST_F(Actions, ARunThatWroteOutsideTheTreeIsNotKept) {
  meanwhile = [&](Observation& run) {
    write_file(folder.path() / "elsewhere", "");
    run.accesses.push_back({.seen = Seen::Written, .path = folder.path() / "elsewhere"});
  };
  EXPECT_FALSE(is_kept());
}

TEST_F(Actions, NoDamageToTheCacheGivesAWrongOutput) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const Outcome outcome = perform_with();
    ASSERT_EQ(read_file(tree / "out"), "one");
    ASSERT_EQ(outcome.printed.errors, std::string("a\0warning", 9));
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache.root)) {
      if (!entry.is_regular_file() || entry.file_size() == 0 || random() % 2 == 0) continue;
      std::string bytes = read_file(entry);
      bytes[random() % bytes.size()] = static_cast<char>(random());
      if (random() % 3 == 0) bytes.resize(random() % bytes.size());
      write_file(entry, bytes);
    }
  }
}

TEST_F(Actions, TrimmingRemovesWhatWasUsedLongestAgo) {
  const auto now = fs::file_time_type::clock::now();
  for (const int age : {2, 3, 1}) {
    const fs::path file = cache.blob("ab" + std::to_string(age));
    fs::create_directories(file.parent_path());
    write_file(file, std::string(100'000, 'x'));
    fs::last_write_time(file, now - std::chrono::hours(age));
  }
  trim_cache(cache, 250'000);
  EXPECT_FALSE(fs::exists(cache.blob("ab3")));
  EXPECT_TRUE(fs::exists(cache.blob("ab2")));
}

}  // namespace
}  // namespace pgoloop::actions
