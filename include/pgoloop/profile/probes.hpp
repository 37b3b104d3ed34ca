// When prelink duplicates a block, each copy of its probe gets a factor: its share of the samples
// that postlink will give out. Remarks leave some copies out, so these are read from the bitcode.
#pragma once

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {

struct DuplicatedProbe {
  std::string function;
  std::uint64_t id = 0;
  std::string inside;       // the function that holds the copies, which differs after inlining
  std::uint64_t count = 0;  // in all of the profile's contexts
  std::vector<double> factors;

  // Unrolling leaves every copy at 1, on purpose.
  bool is_unrolled() const;
  bool adds_up() const;
};

// Those with samples, hottest first.
std::vector<DuplicatedProbe> duplicated_probes(const Profile& profile,
                                               const std::vector<fs::path>& prelink_objects);

}  // namespace pgoloop::profile
