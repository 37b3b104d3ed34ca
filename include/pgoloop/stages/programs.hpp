// Which outputs a workload's `programs` stand for. Without that key, all of them.
#pragma once

#include <set>

#include "pgoloop/collect/counters.hpp"
#include "pgoloop/model/build.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/libraries.hpp"

namespace pgoloop::stages {

class Programs {
 public:
  using LinkReader = std::function<DynamicSection(const Binary&)>;

  Programs(Strings patterns, const Build& build);
  Programs(Strings patterns, std::vector<Binary> outputs, const LinkReader& read_links);

  bool is_named(const Binary& output) const { return named_.contains(output.build_id); }
  // Those that are named, and the libraries that a named executable may load. A library is left out if only
  // other executables are linked to it.
  bool may_count(const Binary& output) const { return counted_.contains(output.build_id); }
  // It is none of those, and is linked to none of them.
  bool stands_apart(const Binary& output) const { return apart_.contains(output.build_id); }
  // Whether counts that matter come from processes of this name.
  bool needs_counts_from(const std::string& process) const;
  // `build`, with only the outputs that may count.
  Build counted_part_of(Build build) const;

  // A library that the server shares with its load generator keeps only the counts of the server's processes.
  void drop_other_counts(std::vector<collect::BinaryCounts>& counts) const;

  // Refuses a pattern that matches no output.
  void require_outputs(ExitStatus status = ExitStatus::BadInput) const;
  // The patterns of which no output has one of these build ids.
  Strings without_counts(const std::set<std::string>& counted_ids) const;

 private:
  Strings patterns_;
  std::vector<Binary> outputs_;
  // Build ids, which the copies of an output share.
  std::set<std::string> named_;
  std::set<std::string> named_executables_;
  std::set<std::string> counted_;
  std::set<std::string> apart_;
};

}  // namespace pgoloop::stages
