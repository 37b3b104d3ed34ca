#include "pgoloop/support/log_excerpt.hpp"

#include <gtest/gtest.h>

namespace pgoloop {
namespace {

TEST(LogExcerpt, ALineThatWasWrittenOverShowsItsLastVersion) {
  const TemporaryDirectory folder;
  const fs::path log = folder.path() / "log";
  write_file(log, "first\r\n10%\r   \r20%\r   \r");
  EXPECT_EQ(trim(last_log_line(log)), "20%");
  EXPECT_TRUE(log_excerpt(log).starts_with("  first\n  20%"));
}

}  // namespace
}  // namespace pgoloop
