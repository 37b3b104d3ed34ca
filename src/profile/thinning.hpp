// Picks a fair part of a stream of samples whose length is not known. The first ones are all picked, as many
// again from the next ones at every second, then at every fourth, and so on.
#pragma once

#include <cstdint>

namespace pgoloop::profile {

class Thinning {
 public:
  explicit Thinning(std::uint64_t picks_at_each_stride) : picks_at_each_stride_(picks_at_each_stride) {}

  // How many samples the next one stands for; 0 if it is passed over.
  std::uint64_t next() {
    if (++since_last_pick_ < stride_) return 0;
    since_last_pick_ = 0;
    const std::uint64_t stands_for = stride_;
    if (++picks_ % picks_at_each_stride_ == 0) stride_ *= 2;
    return stands_for;
  }

 private:
  std::uint64_t picks_at_each_stride_;
  std::uint64_t picks_ = 0;
  std::uint64_t stride_ = 1;
  std::uint64_t since_last_pick_ = 0;
};

}  // namespace pgoloop::profile
