// How good a recording is. Memory grows with the amount of code that runs, not with time.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "binaries.hpp"
#include "pgoloop/sampler/report.hpp"

namespace pgoloop::sampler {

class Statistics {
 public:
  explicit Statistics(const Binaries& binaries) : binaries_(binaries) {}

  void add(const Burst& burst);
  // All but the times.
  Report report() const;

 private:
  using Counts = llvm::DenseMap<Address, std::uint64_t>;

  struct Range {
    Address last = 0;
    std::uint64_t landings = 0;
  };

  // All generated code counts as one place, at 0.
  Address place_of(Address address) const { return binaries_.holding(address) != nullptr ? address : 0; }
  std::vector<Place> top_places(const Counts& counts) const;
  Counts uncovered_hits() const;

  const Binaries& binaries_;
  Report totals_;
  Counts hits_;
  llvm::DenseMap<Address, Range> ranges_;  // by first address
  std::map<std::string, Counts> cut_places_;
};

}  // namespace pgoloop::sampler
