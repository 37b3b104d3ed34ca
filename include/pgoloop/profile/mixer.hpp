// Makes profiles that have some functions' counts from one profile, and the rest from another.
//
// LLVM draws the lines of hot and cold from a profile's summary, which llvm-profdata would work out anew for
// each mix. So a mix gets the summary of one of the two as it is, and that counts as one more function.
#pragma once

#include <map>
#include <set>

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {

// In place of a function's name, for the summary.
constexpr const char* thresholds_name = "(thresholds)";

// Nothing if they can be mixed.
std::optional<std::string> obstacle_to_mixing(const std::optional<Profile>& donor, const Profile& base);

// Whole multipliers that bring two profiles to one scale, judged by their typical hot function.
using Totals = std::map<std::string, double>;
std::pair<std::uint64_t, std::uint64_t> common_scale(const Totals& a, const Totals& b);

class Mixer {
 public:
  // With its share of all the counts in each profile.
  struct Difference {
    std::string name;
    double in_donor = 0;
    double in_base = 0;

    double heat() const { return std::max(in_donor, in_base); }
  };

  // Without a donor, a function that is taken from it has no counts at all.
  Mixer(Toolchain toolchain, const std::optional<Profile>& donor, const Profile& base,
        const fs::path& scratch);

  // The hottest first, and the thresholds last.
  const std::vector<Difference>& differences() const { return differences_; }
  bool knows(const std::string& name) const;
  Profile mix(const std::set<std::string>& from_donor, const fs::path& output) const;

 private:
  // A nested sample profile has a function's inlined callees in its record. A flat one has all its contexts.
  struct Text {
    std::string header;
    std::map<std::string, std::string> records;
    std::string summary;
  };

  Text text_of(const Profile& profile, std::uint64_t weight) const;

  Toolchain toolchain_;
  ProfileKind kind_;
  TemporaryDirectory scratch_;
  Text donor_;
  Text base_;
  std::vector<Difference> differences_;
};

}  // namespace pgoloop::profile
