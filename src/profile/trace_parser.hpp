// Reads what 'pgoloop record' writes, and 'perf script --show-mmap-events -F [pid,]ip,[dso,]brstack':
//
//      77 PERF_RECORD_MMAP2 77/77: [0x55c5855dd000(0x1000) @ 0x1000 <7ebc65e5>]: r-xp /path/app
//      77 PERF_RECORD_FORK(78:78):(77:77)
//      78                                 a process id or, not indented, a weight
//   <tab>    55c5855dd850                 the leaf, then one return address a line
//    0x55c5855dd87b/0x55c5855dd850/P/-/-/0  0x...
//      78     55c5855dd850 0x55c5855dd87b/0x55c5855dd850/P/-/-/0  0x...      without a call stack
//
// With dso, each address is followed by its file in parentheses.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "thinning.hpp"
#include "trace_file.hpp"

namespace pgoloop::profile {

struct MappedFile {
  std::string path;
  std::string build_id;  // empty if the trace does not say

  auto operator<=>(const MappedFile&) const = default;
};

struct FilePlace {
  const MappedFile* file = nullptr;  // null outside every mapped file; the same for the whole trace
  std::uint64_t offset = 0;
};

struct TraceSample {
  std::uint64_t weight = 1;
  std::vector<FilePlace> stack;                           // the leaf first
  std::vector<std::pair<FilePlace, FilePlace>> branches;  // from and to, the newest first
};

// Gives only whole samples that have branches. A line that belongs in no trace is bad input.
Ending for_each_sample(const fs::path& trace, const std::function<void(const TraceSample&)>& visit,
                       Thinning* thinning = nullptr);

// How a converted perf.data file gives the build ids that its mapping lines lack.
constexpr std::string_view build_id_comment = "# build id ";

}  // namespace pgoloop::profile
