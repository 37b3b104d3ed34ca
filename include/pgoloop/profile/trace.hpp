// From branch samples to profiles. Nothing here knows a project or a store: it takes traces and
// the binaries that they were recorded from, wherever those came from.
//
// llvm-profgen finds its binary in a trace by base name and keeps one load address for it, so it
// misreads links, rebuilt files and concurrent processes. Each binary therefore gets a trace of its
// own, chosen by build id and written in the addresses of its ELF file.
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
enum class Stacks { Use, Ignore };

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

// Reads traces one by one, in memory that grows with the code sampled and not with their length.
class TraceSplitter {
 public:
  // Writes a trace for each binary into `directory`; with an empty one it only counts.
  TraceSplitter(std::vector<ProfiledBinary> binaries, const fs::path& directory, Stacks stacks);
  ~TraceSplitter();

  void add(const fs::path& trace, IfTruncated if_truncated);
  TraceSurvey survey() const;
  fs::path trace_of(std::size_t binary) const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

struct ProfgenOptions {
  Stacks stacks = Stacks::Use;
  IfTruncated if_truncated = IfTruncated::Refuse;
  Strings profgen_options;
  fs::path log;  // for llvm-profgen's remarks on the samples; may be empty
};

// Refuses options that llvm-profgen does not take.
void check_profgen_options(const Toolchain& toolchain, const Strings& options);

struct BinaryProfile {
  std::size_t binary = 0;
  Profile profile;  // not preinlined, and flat if it has calling contexts
};

struct GeneratedProfiles {
  TraceSurvey survey;
  std::vector<BinaryProfile> profiles;  // none is empty, and there is at least one
  Strings notes;
};

// The profiles are written in `scratch`.
GeneratedProfiles generate_profiles(const Toolchain& toolchain, const std::vector<fs::path>& traces,
                                    const std::vector<ProfiledBinary>& binaries,
                                    const ProfgenOptions& options, const fs::path& scratch);

}  // namespace pgoloop::profile
