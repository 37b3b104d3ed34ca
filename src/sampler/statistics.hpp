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
  // It is cheap enough to ask after each burst, and may be a few bursts late.
  bool is_dense();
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
  const Binary* main_binary() const;
  profile::Density density_in(const Binary* binary) const;

  const Binaries& binaries_;
  Report totals_;
  Counts hits_;
  Counts sources_;  // of branches
  std::map<const Binary*, std::uint64_t> bursts_in_;
  std::uint64_t next_density_check_ = profile::min_samples;
  llvm::DenseMap<Address, Range> ranges_;  // by first address
  std::map<std::string, Counts> cut_places_;
};

}  // namespace pgoloop::sampler
