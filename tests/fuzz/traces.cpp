#include "input.hpp"
#include "pgoloop/profile/trace.hpp"
#include "trace_parser.hpp"

void pgoloop::fuzz(std::string_view input) {
  const fs::path trace = as_file(input);
  // As the daemon does, since a few bytes can unpack to gigabytes.
  if (!profile::hash_of_text(trace, 1 << 20)) return;
  profile::for_each_sample(trace, [](const profile::TraceSample& sample) {
    require(!sample.branches.empty());
    for (const auto& [from, to] : sample.branches)
      require(from.file == nullptr || from.file->path.size() < 1 << 20);
  });
}
