// Follows the shim's log while a build runs, and says how far it is.
#pragma once

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/records.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::stages {

// "120 of 1282 compiles and links, about 4m10s left". `seconds` have passed since the first one ended.
std::string progress_line(std::size_t done, std::size_t total, double seconds, double seconds_since_last);

class BuildProgress {
 public:
  // `earlier_total` is that of the project's last build, or 0.
  BuildProgress(shim::TreeLayout tree, std::size_t earlier_total)
      : tree_(std::move(tree)), total_(earlier_total) {}

  // Empty until a compile has ended.
  std::string line();

 private:
  shim::TreeLayout tree_;
  std::size_t total_;
  std::size_t done_ = 0;
  Descriptor log_;
  records::Reader<shim::CommandRecord> reader_;
  std::optional<Stopwatch> since_first_;
  Stopwatch since_last_;
};

}  // namespace pgoloop::stages
