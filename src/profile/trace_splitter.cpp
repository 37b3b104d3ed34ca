#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "trace_parser.hpp"

namespace pgoloop::profile {
namespace {

// perf pads a build id with zeros to 20 bytes.
bool same_build(std::string_view recorded, std::string_view actual) {
  return !actual.empty() && recorded.starts_with(actual) &&
         recorded.find_first_not_of('0', actual.size()) == std::string_view::npos;
}

// What one binary gets.
struct Share {
  ProfiledBinary binary;
  BinarySamples counted;
  std::unordered_map<std::uint64_t, std::uint64_t> branches_by_source;
};

}  // namespace

class TraceSplitter::Implementation {
 public:
  Implementation(std::vector<ProfiledBinary> binaries, Receiver receiver) : receiver_(std::move(receiver)) {
    for (ProfiledBinary& binary : binaries) shares_.push_back({std::move(binary)});
  }

  void thin_out(std::uint64_t samples) { thinning_.emplace(samples); }

  void add(const fs::path& trace, IfTruncated if_truncated) {
    owners_ = {{nullptr, nullptr}};
    last_owner_ = {};
    const Ending ending = for_each_sample(
        trace, [&](const TraceSample& sample) { distribute(sample); }, thinning_ ? &*thinning_ : nullptr);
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
      Share* const source = owner_of(from);
      for (Share* share : {source, to.file == from.file ? nullptr : owner_of(to)}) {
        if (share != nullptr && std::ranges::find(touched_, share) == touched_.end())
          touched_.push_back(share);
      }
      if (source != nullptr) {
        ++source->counted.branches;
        ++source->branches_by_source[from.offset];
      }
    }
    ++survey_.samples;
    if (!touched_.empty()) ++survey_.samples_in_binaries;
    const bool has_callers = std::ranges::any_of(
        sample.stack | std::views::drop(1), [](const FilePlace& frame) { return frame.file != nullptr; });
    for (Share* share : touched_) {
      ++share->counted.samples;
      share->counted.with_callers += has_callers ? 1 : 0;
      if (receiver_) hand_over(*share, sample);
    }
  }

  void hand_over(const Share& share, const TraceSample& sample) {
    local_.weight = sample.weight;
    local_.stack.clear();
    local_.branches.clear();
    for (const FilePlace& frame : sample.stack) local_.stack.push_back(address_in(share, frame));
    for (const auto& [from, to] : sample.branches)
      local_.branches.push_back({address_in(share, from), address_in(share, to)});
    receiver_(&share - shares_.data(), local_);
  }

  Receiver receiver_;
  std::optional<Thinning> thinning_;
  LocalSample local_;
  std::vector<Share> shares_;
  TraceSurvey survey_;
  std::map<const MappedFile*, Share*> owners_;
  std::pair<const MappedFile*, Share*> last_owner_;
  std::vector<Share*> touched_;
};

TraceSplitter::TraceSplitter(std::vector<ProfiledBinary> binaries, Receiver receiver)
    : implementation_(std::make_unique<Implementation>(std::move(binaries), std::move(receiver))) {}

TraceSplitter::~TraceSplitter() = default;

void TraceSplitter::thin_out(std::uint64_t samples) {
  implementation_->thin_out(samples);
}

void TraceSplitter::add(const fs::path& trace, IfTruncated if_truncated) {
  implementation_->add(trace, if_truncated);
}

TraceSurvey TraceSplitter::survey() const {
  return implementation_->survey();
}

}  // namespace pgoloop::profile
