#include "pgoloop/buildsys/seal.hpp"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {
namespace {

class Sealed : public testing::Test {
 protected:
  Sealed() {
    for (const fs::path& file : {project / "data", project / "notes", tree.build() / "app"}) {
      fs::create_directories(file.parent_path());
      write_file(file, "as built");
    }
    Seal::make(tree, {.root = project, .files = {"data", "notes"}}, false);
  }

  // What a step that reads `file` ends with.
  ExitStatus after_reading(const fs::path& file) {
    // A file that is stamped in the same tick as the step's start counts as the step's own work.
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
    try {
      Seal seal(tree);
      seal.watch(project);
      read_file(file);
      seal.check_reads();
    } catch (const Error& error) {
      return error.status();
    }
    return ExitStatus::Done;
  }

  TemporaryDirectory folder;
  fs::path project = folder.path() / "project";
  shim::TreeLayout tree{folder.path() / "tree"};
};

TEST_F(Sealed, OnlyAnEditThatTheStepReadsIsRefused) {
  write_file(project / "notes", "an edit!");
  EXPECT_EQ(after_reading(project / "data"), ExitStatus::Done);
  EXPECT_TRUE(Seal::is_sound(tree));
  EXPECT_EQ(after_reading(project / "notes"), ExitStatus::Refused);
  EXPECT_FALSE(Seal::is_sound(tree));
}

TEST_F(Sealed, AChangeInTheTreeIsDamageAndEndsItsReuse) {
  write_file(tree.build() / "app", "as burnt");
  EXPECT_EQ(after_reading(tree.build() / "app"), ExitStatus::BadInput);
  EXPECT_FALSE(Seal::is_sound(tree));
}

TEST_F(Sealed, AMissingFileIsDamageThoughNobodyReadsIt) {
  fs::remove(tree.build() / "app");
  EXPECT_EQ(after_reading(project / "data"), ExitStatus::BadInput);
}

TEST_F(Sealed, AnyDamageToTheSealItselfIsNoticed) {
  const std::string whole = read_file(tree.root / "seal");
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string damaged = whole;
    const std::size_t at = random() % whole.size();
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (random() % 8)));
    write_file(tree.root / "seal", round % 2 == 0 ? damaged : whole.substr(0, at));
    ASSERT_THROW(Seal{tree}, Damage) << at;
  }
}

}  // namespace
}  // namespace pgoloop::buildsys
