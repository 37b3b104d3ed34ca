// Profile files. The user's own llvm-profdata writes them, so that their clang can read them;
// LLVM's libraries read them.
#pragma once

#include <cstdint>
#include <vector>

#include "pgoloop/toolchain/profile_record.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::profile {

constexpr std::uintmax_t max_profile_bytes = std::uintmax_t{4} << 30;

// A file in the binary form that clang takes.
struct Profile {
  fs::path file;
  ProfileKind kind = ProfileKind::Ir;
};

// Checks a file from outside (raw, text or binary) and gives its binary form, which may be in
// `scratch`. A truncated or foreign file is bad input. LLVM's readers can crash on those, so the
// first reading is a subprocess's.
Profile admit(const Toolchain& toolchain, const fs::path& file, const fs::path& scratch);

// For a file that llvm-profdata has just written.
Profile identify(const fs::path& file);

// The binary that wrote an instrumented profile; empty if that is not recorded.
std::string build_id_of(const fs::path& file);

void for_each_function(const Profile& profile, const FunctionVisitor& visit);

struct Summary {
  std::uint64_t functions = 0;
  std::uint64_t functions_reached = 0;
  std::uint64_t total = 0;
  std::vector<FunctionRecord> hottest;  // without their counts
};
Summary summarize(const Profile& profile, std::size_t hottest_wanted);

struct WeightedProfile {
  Profile profile;
  double weight = 1;
  std::string name;  // for messages
};
constexpr double min_weight = 0.001;
constexpr double max_weight = 1e6;

// A sample profile has room for one version of a function.
enum class IfChecksumsDiffer { Refuse, KeepFirst };

// Refuses kinds that do not mix.
Profile merge(const Toolchain& toolchain, const std::vector<WeightedProfile>& inputs, const fs::path& output,
              IfChecksumsDiffer if_differ = IfChecksumsDiffer::Refuse);
// llvm-profdata takes whole weights only: these keep the ratios, to three decimal places.
std::vector<std::uint64_t> whole_weights(const std::vector<double>& weights);

// The text form, which other LLVM versions read too.
void write_text(const Toolchain& toolchain, const Profile& profile, const fs::path& output);

// Demangled, with a static function's file after it.
std::string display_name(const std::string& profile_name);

}  // namespace pgoloop::profile
