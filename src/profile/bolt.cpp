#include "pgoloop/profile/bolt.hpp"

#include <fmt/core.h>

#include <map>

#include "trace_parser.hpp"

namespace pgoloop::profile {

BranchCounts count_branches(const std::vector<fs::path>& traces, const ProfiledBinary& binary) {
  const auto address_of = [&](const FilePlace& place) -> std::uint64_t {
    if (place.file == nullptr || !place.file->build_id.starts_with(binary.build_id)) return 0;
    for (const CodeSegment& segment : binary.code) {
      if (place.offset - segment.offset < segment.size)
        return segment.address + place.offset - segment.offset;
    }
    return 0;
  };
  BranchCounts counts;
  for (const fs::path& trace : traces) {
    for_each_sample(trace, [&](const TraceSample& sample) {
      std::uint64_t next_branch = 0;
      for (const auto& branch : sample.branches) {
        const std::uint64_t from = address_of(branch.first);
        const std::uint64_t to = address_of(branch.second);
        if (from != 0 || to != 0) counts.branches[{from, to}] += sample.weight;
        if (to != 0 && to <= next_branch) counts.stretches[{to, next_branch}] += sample.weight;
        next_branch = from;
      }
    });
  }
  return counts;
}

bool aggregate_branches(const std::vector<fs::path>& traces, const ProfiledBinary& binary,
                        const fs::path& output) {
  const BranchCounts counts = count_branches(traces, binary);
  std::string text;
  for (const auto& [ends, count] : counts.branches)
    text += fmt::format("B {:x} {:x} {} 0\n", ends.first, ends.second, count);
  for (const auto& [ends, count] : counts.stretches)
    text += fmt::format("F {:x} {:x} {}\n", ends.first, ends.second, count);
  write_file(output, text);
  return !text.empty();
}

void merge_bolt_counts(const WeightedFiles& weighted_files, const fs::path& output) {
  std::vector<double> weights;
  for (const auto& [file, weight] : weighted_files) weights.push_back(weight);
  const std::vector<std::uint64_t> whole = whole_weights(weights);
  std::map<std::string, std::uint64_t> counts;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    for_each_line(weighted_files[i].first, [&](std::string_view line) {
      const std::size_t last = line.rfind(' ');
      if (last == std::string_view::npos || last == 0) return;
      counts[std::string(line.substr(0, line.rfind(' ', last - 1)))] +=
          whole[i] * std::strtoull(std::string(line.substr(last)).c_str(), nullptr, 10);
    });
  }
  std::string text;
  for (const auto& [branch, count] : counts) text += fmt::format("{} 0 {}\n", branch, count);
  write_file(output, text);
}

}  // namespace pgoloop::profile
