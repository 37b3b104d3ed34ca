#include "pgoloop/support/process.hpp"

#include <gtest/gtest.h>

#include "pgoloop/support/error.hpp"

namespace pgoloop {
namespace {

TEST(Capture, TheWordsOfAKilledProgramAreNoAnswer) {
  EXPECT_THROW(capture(shell_command("echo half; kill -KILL $$")), Error);
  EXPECT_EQ(capture(shell_command("echo whole; exit 1")).output, "whole\n");
}

}  // namespace
}  // namespace pgoloop
