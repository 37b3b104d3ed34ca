// Whether there are enough samples to build from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pgoloop::profile {

constexpr std::uint64_t min_samples = 1000;
constexpr int default_min_density = 50;
constexpr int default_max_contexts = 1000;

// The highest count such that the places counted at least that often hold 99% of all counts.
// That is where LLVM draws the line of hot code, so it tells how well that line is measured.
std::uint64_t density_of(std::vector<std::uint64_t> counts);

struct Density {
  std::uint64_t samples = 0;
  std::uint64_t density = 0;
  int wanted = default_min_density;  // 0 accepts any sample

  // How many times as many samples it would take. Density grows about in step with them.
  double shortfall() const;
  bool is_enough() const { return shortfall() <= 1; }
  // As in "62 samples at density 1, which is thin: it takes about 50 times as many".
  std::string describe() const;
};

}  // namespace pgoloop::profile
