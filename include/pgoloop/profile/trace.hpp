// Branch samples, and the binaries that they were recorded from. Nothing here knows a project or a store.
#pragma once

#include <memory>
#include <set>

#include "pgoloop/profile/density.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::profile {

struct CodeSegment {
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

struct ProfiledBinary {
  fs::path file;
  std::string build_id;
  std::vector<CodeSegment> code;
  bool has_probes = false;
  bool has_line_tables = false;
  bool is_x86_64 = false;
};
ProfiledBinary open_binary(const fs::path& file);
std::set<std::string> function_symbols(const fs::path& binary);

// Whether a file is perf.data, or perf-script text, plain or compressed with zstd.
bool is_perf_data(const fs::path& file);
bool is_trace(const fs::path& file);

// The hash of a trace's text, however it was compressed. Nothing if that is longer than `max_bytes`.
std::optional<Hash> hash_of_text(const fs::path& trace, std::uint64_t max_bytes);

// Of the binaries that a trace has branches in, the busiest first.
Strings sampled_build_ids(const fs::path& trace);
// Writes perf.data as a compressed trace, with the build ids that it holds. Needs perf.
void convert_perf_data(const fs::path& perf_data, const fs::path& trace);

enum class IfTruncated { Refuse, KeepWholeSamples };

struct BinarySamples {
  std::uint64_t samples = 0;
  std::uint64_t branches = 0;
  std::uint64_t with_callers = 0;  // samples whose stack has a frame in a file, beyond its leaf
  // The trace gave no build id, so only the file's name says that this is the binary.
  bool matched_by_name = false;
};

struct TraceSurvey {
  std::uint64_t samples = 0;
  std::vector<BinarySamples> binaries;  // in the order given
  std::uint64_t samples_in_binaries = 0;
  std::uint64_t density = 0;  // of the branches in those binaries
  bool truncated = false;
  // Files with the name of a given binary and another build id, as "PATH (build id ID)".
  std::set<std::string> other_builds;

  Density held_to(int min_density) const { return {samples_in_binaries, density, min_density}; }
};

// To one binary, all addresses outside it are alike.
constexpr std::uint64_t elsewhere = 0xfffffffffffff000;

struct LocalBranch {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
};

// A sample in the addresses of one binary's ELF file.
struct LocalSample {
  std::uint64_t weight = 1;
  std::vector<std::uint64_t> stack;   // the leaf, and then return addresses
  std::vector<LocalBranch> branches;  // the newest first
};

// Reads traces one by one, in memory that grows with the code sampled and not with their length.
class TraceSplitter {
 public:
  using Receiver = std::function<void(std::size_t binary, const LocalSample&)>;

  // Each sample goes to every binary that it has a branch in. Without a receiver it is only counted.
  explicit TraceSplitter(std::vector<ProfiledBinary> binaries, Receiver receiver = {});
  ~TraceSplitter();

  // From here on, only about this many samples are read each time that their number doubles. Their weights
  // make up for the others.
  void thin_out(std::uint64_t samples);
  void add(const fs::path& trace, IfTruncated if_truncated);
  TraceSurvey survey() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace pgoloop::profile
