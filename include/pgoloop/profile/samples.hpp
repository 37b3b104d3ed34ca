// What only sample profiles have: calling contexts, a layout, and the preinliner's decisions.
#pragma once

#include <map>

#include "pgoloop/profile/density.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::profile {

// Parsing a profile costs far more than going through it. While one of these lives, the sample profiles that
// this thread has read stay in memory. One inside another leaves only the profile that was used last, since
// one step's result is the next one's input.
class ParseOnce {
 public:
  ParseOnce();
  ParseOnce(const ParseOnce&) = delete;
  ParseOnce& operator=(const ParseOnce&) = delete;
  ~ParseOnce();

 private:
  bool is_outermost_;
};

enum class ContextLayout {
  Flat,    // one record for each chain of callers
  Nested,  // callees inside their callers; also a profile that has no calling contexts
};
std::string layout_name(ContextLayout layout);

struct SampleTraits {
  ContextLayout layout = ContextLayout::Nested;
  bool preinlined = false;
  bool hashed_names = false;
  bool partial = false;
};
SampleTraits traits_of(const Profile& profile);

struct SampledCall {
  std::uint32_t location = 0;  // a probe id or a line offset
  std::string callee;
  // Of the callee's nested record, with all that is nested in it; 0 for a plain call.
  std::uint64_t nested_total = 0;
};

struct SampledContext {
  // Its counts leave out those of callees. `context_sensitive` marks one whose counts are in the
  // function's base record too.
  FunctionRecord function;
  bool should_be_inlined = false;
  std::vector<SampledCall> calls;
};
void for_each_context(const Profile& profile, const std::function<void(const SampledContext&)>& visit);

std::uint64_t density_of(const Profile& profile);

// Functions that have different checksums in two of the profiles.
Strings clashing_functions(const std::vector<WeightedProfile>& profiles);

struct PreinlineOptions {
  ContextLayout layout = ContextLayout::Nested;
  bool duplicate_contexts = false;
  // Only for a profile whose functions are in the binary: others would get an arbitrary size.
  bool sizes_from_binary = true;
  Strings profgen_options;
  Tick tick;
};
// Decides which contexts of a flat profile should be inlined.
Profile preinline(const Toolchain& toolchain, const Profile& flat, const fs::path& binary,
                  const PreinlineOptions& options, const fs::path& output);

}  // namespace pgoloop::profile
