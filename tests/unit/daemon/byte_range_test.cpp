#include "byte_range.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

namespace pgoloop::daemon {
namespace {

TEST(ByteRange, TakesEachFormOfOneRange) {
  EXPECT_EQ(range_in("bytes=2-5", 10), (ByteRange{2, 4}));
  EXPECT_EQ(range_in("bytes=2-", 10), (ByteRange{2, 8}));
  EXPECT_EQ(range_in("bytes=-3", 10), (ByteRange{7, 3}));
  EXPECT_EQ(range_in("bytes=-30", 10), (ByteRange{0, 10}));
  EXPECT_EQ(range_in("bytes=0-18446744073709551615", 10), (ByteRange{0, 10}));
}

TEST(ByteRange, AnythingElseAsksForTheWhole) {
  for (const char* header :
       {"", "bytes=", "bytes=-", "bytes=5-2", "bytes=0-1,3-4", "lines=0-1", "bytes=a-b", "bytes=1--2"})
    EXPECT_EQ(range_in(header, 10), std::nullopt) << header;
}

TEST(ByteRange, HoldsExactlyTheBytesThatWereAskedForAndExist) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const std::uint64_t size = random() % 20;
    const std::uint64_t first = random() % 25;
    const std::uint64_t last = first + random() % 25;
    const ByteRange range = range_in(fmt::format("bytes={}-{}", first, last), size).value();
    for (std::uint64_t at = 0; at < 50; ++at)
      ASSERT_EQ(at >= range.first && at < range.first + range.count, at >= first && at <= last && at < size);
  }
}

}  // namespace
}  // namespace pgoloop::daemon
