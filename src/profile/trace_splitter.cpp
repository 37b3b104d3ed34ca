#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <unordered_map>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "trace_parser.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::uint64_t page_mask = 0xfff;
constexpr std::size_t flush_bytes = 64 << 10;
// To llvm-profgen all addresses outside its binary are alike.
constexpr std::uint64_t elsewhere = 0xfffffffffffff000;

// perf pads a build id with zeros to 20 bytes.
bool same_build(std::string_view recorded, std::string_view actual) {
  return !actual.empty() && recorded.starts_with(actual) &&
         recorded.find_first_not_of('0', actual.size()) == std::string_view::npos;
}

// What one binary gets.
struct Share {
  ProfiledBinary binary;
  fs::path trace;
  BinarySamples counted;
  std::unordered_map<std::uint64_t, std::uint64_t> branches_by_source;
  // llvm-profgen takes its cue from the first sample, and misreads those of the other form.
  std::optional<bool> with_stacks;
  std::string unwritten;

  void append(std::string_view prefix, std::uint64_t address) {
    std::array<char, 16> digits = {};
    unwritten += prefix;
    unwritten.append(digits.data(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr);
  }

  // Opened each time, since a build can have more binaries than a process has descriptors.
  void flush() {
    if (unwritten.empty()) return;
    write_all(open_file(trace, O_WRONLY | O_CREAT | O_APPEND).get(), unwritten, trace);
    unwritten.clear();
  }
};

}  // namespace

class TraceSplitter::Implementation {
 public:
  Implementation(std::vector<ProfiledBinary> binaries, const fs::path& directory, Stacks stacks)
      : stacks_(stacks) {
    for (ProfiledBinary& binary : binaries) {
      const fs::path trace =
          directory.empty() ? fs::path() : directory / fmt::format("{}.trace", shares_.size());
      shares_.push_back({std::move(binary), trace});
    }
  }

  void add(const fs::path& trace, IfTruncated if_truncated) {
    owners_ = {{nullptr, nullptr}};
    last_owner_ = {};
    const Ending ending = for_each_sample(trace, [&](const TraceSample& sample) { distribute(sample); });
    for (Share& share : shares_) share.flush();
    if (ending == Ending::Whole) return;
    if (if_truncated == IfTruncated::Refuse) {
      throw bad_input(display_path(trace) + " is truncated",
                      "copy it again; if its recorder was killed or the disk was full, record it again");
    }
    survey_.truncated = true;
  }

  TraceSurvey survey() const {
    TraceSurvey survey = survey_;
    std::vector<std::uint64_t> counts;
    for (const Share& share : shares_) {
      survey.binaries.push_back(share.counted);
      for (const auto& [source, count] : share.branches_by_source) counts.push_back(count);
    }
    survey.density = density_of(std::move(counts));
    return survey;
  }

  const fs::path& trace_of(std::size_t binary) const { return shares_.at(binary).trace; }

 private:
  Share* match(const MappedFile& file) {
    for (Share& share : shares_) {
      if (same_build(file.build_id, share.binary.build_id)) return &share;
    }
    for (Share& share : shares_) {
      const fs::path name = fs::path(file.path).filename();
      if (name != share.binary.file.filename() && name != fs::weakly_canonical(share.binary.file).filename())
        continue;
      if (file.build_id.empty()) {
        share.counted.matched_by_name = true;
        return &share;
      }
      survey_.other_builds.insert(
          fmt::format("{} (build id {})", printable(file.path), printable(file.build_id)));
    }
    return nullptr;
  }

  Share* owner_of(const FilePlace& place) {
    if (place.file != last_owner_.first) {
      const auto [entry, is_new] = owners_.try_emplace(place.file);
      if (is_new) entry->second = match(*place.file);
      last_owner_ = *entry;
    }
    return last_owner_.second;
  }

  std::uint64_t address_in(const Share& share, const FilePlace& place) {
    if (owner_of(place) != &share) return elsewhere;
    for (const CodeSegment& segment : share.binary.code) {
      if (place.offset - segment.offset < segment.size)
        return segment.address + (place.offset - segment.offset);
    }
    return elsewhere;
  }

  void distribute(const TraceSample& sample) {
    touched_.clear();
    for (const auto& [from, to] : sample.branches) {
      for (Share* share : {owner_of(from), owner_of(to)}) {
        if (share != nullptr && std::ranges::find(touched_, share) == touched_.end())
          touched_.push_back(share);
      }
      if (Share* share = owner_of(from)) {
        ++share->counted.branches;
        ++share->branches_by_source[from.offset];
      }
    }
    ++survey_.samples;
    if (!touched_.empty()) ++survey_.samples_in_binaries;
    const bool has_callers = std::ranges::any_of(
        sample.stack | std::views::drop(1), [](const FilePlace& frame) { return frame.file != nullptr; });
    for (Share* share : touched_) {
      ++share->counted.samples;
      share->counted.with_callers += has_callers ? 1 : 0;
      if (!share->trace.empty()) write(*share, sample);
    }
  }

  void write(Share& share, const TraceSample& sample) {
    if (!share.with_stacks) {
      // With stacks a binary without probes would get a context-sensitive line profile.
      share.with_stacks = stacks_ == Stacks::Use && share.binary.has_probes && !sample.stack.empty();
      for (const CodeSegment& segment : share.binary.code) {
        share.unwritten +=
            fmt::format("PERF_RECORD_MMAP2 1/1: [{:#x}({:#x}) @ {:#x} 00:00 0 0]: r-xp /{}\n",
                        segment.address & ~page_mask, segment.size + (segment.address & page_mask),
                        segment.offset & ~page_mask, share.binary.file.filename().string());
      }
    }
    if (sample.weight > 1) share.unwritten += fmt::format("{}\n", sample.weight);
    const std::uint64_t newest_target = address_in(share, sample.branches.front().second);
    if (!*share.with_stacks) {
      share.append(" ", newest_target);
    } else if (sample.stack.empty()) {
      share.append("\t", newest_target);
      share.unwritten += '\n';
    } else {
      for (const FilePlace& frame : sample.stack) {
        share.append("\t", address_in(share, frame));
        share.unwritten += '\n';
      }
    }
    for (const auto& [from, to] : sample.branches) {
      share.append(" 0x", address_in(share, from));
      share.append("/0x", address_in(share, to));
      share.unwritten += "/P/-/-/0";
    }
    share.unwritten += *share.with_stacks ? "\n\n" : "\n";
    if (share.unwritten.size() >= flush_bytes) share.flush();
  }

  Stacks stacks_;
  std::vector<Share> shares_;
  TraceSurvey survey_;
  std::map<const MappedFile*, Share*> owners_;
  std::pair<const MappedFile*, Share*> last_owner_;
  std::vector<Share*> touched_;
};

TraceSplitter::TraceSplitter(std::vector<ProfiledBinary> binaries, const fs::path& directory, Stacks stacks)
    : implementation_(std::make_unique<Implementation>(std::move(binaries), directory, stacks)) {}

TraceSplitter::~TraceSplitter() = default;

void TraceSplitter::add(const fs::path& trace, IfTruncated if_truncated) {
  implementation_->add(trace, if_truncated);
}

TraceSurvey TraceSplitter::survey() const {
  return implementation_->survey();
}

fs::path TraceSplitter::trace_of(std::size_t binary) const {
  return implementation_->trace_of(binary);
}

}  // namespace pgoloop::profile
