#include <gtest/gtest.h>

#include <random>

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {
namespace {

TEST(Weights, WholeOnesStayAsTheyAre) {
  EXPECT_EQ(whole_weights({2, 4, 1e6}), (std::vector<std::uint64_t>{2, 4, 1'000'000}));
}

TEST(Weights, FractionsKeepTheirRatios) {
  std::mt19937 random(5);
  for (int round = 0; round < 1000; ++round) {
    const std::uint64_t a = 1 + random() % 5000;
    const std::uint64_t b = 1 + random() % 5000;
    const auto whole = whole_weights({static_cast<double>(a) / 1000, static_cast<double>(b) / 1000});
    ASSERT_GT(whole[0], 0U);
    ASSERT_EQ(whole[0] * b, whole[1] * a);
  }
}

}  // namespace
}  // namespace pgoloop::profile
