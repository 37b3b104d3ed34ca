#include "pgoloop/profile/density.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/text.hpp"

namespace pgoloop::profile {

std::uint64_t density_of(std::vector<std::uint64_t> counts) {
  constexpr double hot_share = 0.99;
  std::ranges::sort(counts, std::greater());
  double left = 0;
  for (const std::uint64_t count : counts) left += static_cast<double>(count);
  left *= hot_share;
  for (const std::uint64_t count : counts) {
    left -= static_cast<double>(count);
    if (left <= 0) return count;
  }
  return 0;
}

double Density::shortfall() const {
  const auto ratio = [](std::uint64_t needed, std::uint64_t got) {
    return static_cast<double>(needed) / std::max(static_cast<double>(got), 0.5);
  };
  if (wanted == 0) return ratio(1, samples);
  // The branches of one sample are not independent, so a tight loop looks dense after a handful.
  return std::max(ratio(wanted, density), ratio(min_samples, samples));
}

std::string Density::describe() const {
  const std::string amount = fmt::format("{} at density {}", counted(samples, "sample"), density);
  if (is_enough()) return amount + ", which is enough";
  // A place that was seen once may be far rarer than that.
  return fmt::format("{}, which is thin: it takes {} {:.{}f} times as many", amount,
                     density <= 2 ? "at least" : "about", std::max(shortfall(), 1.1),
                     shortfall() < 10 ? 1 : 0);
}

}  // namespace pgoloop::profile
