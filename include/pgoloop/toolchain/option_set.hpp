// Everything that pgoloop asks of the compiler in one build. No other code writes such a flag:
// the two ThinLTO phases agree because one value renders itself for both.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"
#include "pgoloop/toolchain/profile_record.hpp"
#include "pgoloop/toolchain/runtime.hpp"

namespace pgoloop {

// An option of LLVM itself, as given after -mllvm.
struct LlvmOption {
  std::string name;  // without dashes
  std::optional<std::string> value;
  std::string origin;  // where it was asked for, for messages

  // Takes one or two dashes, and a leading "-mllvm " as people paste it.
  static LlvmOption parse(std::string_view text, std::string origin);
  std::string spelled() const;
  bool operator==(const LlvmOption& other) const { return name == other.name && value == other.value; }
};

enum class Instrumentation { None, Ir, ContextSensitive };

// What a binary must carry so that it can be sampled, or built from a sample profile.
enum class SampleAnchors { None, Lines, Probes };

inline SampleAnchors anchors_for(ProfileKind kind) {
  if (kind == ProfileKind::Probe) return SampleAnchors::Probes;
  return kind == ProfileKind::Line ? SampleAnchors::Lines : SampleAnchors::None;
}

// Fat objects hold machine code beside the bitcode, so that any linker takes them.
enum class Lto { Thin, Fat, None };
inline const Strings& names_of(Lto) {
  static const Strings names = {"thin", "fat", "none"};
  return names;
}

struct CounterSettings {
  bool continuous = false;
  bool atomic = false;
  int value_counters = 8;

  bool operator==(const CounterSettings&) const = default;
};

struct ProfileUse {
  fs::path file;  // named by its content, so that every cache notices a new one
  ProfileKind kind = ProfileKind::Ir;
};

// Inline replay, the one thing that the phases are told differently on purpose. The shim gives
// each command the file for its phase and unit.
struct ReplayFiles {
  bool loader = false;
  bool cgscc = false;
  bool early = false;
  std::map<std::string, std::string> files;  // by shim::replay_file_name()
  Strings prelink_options;
  Strings postlink_options;
  // Sorted bare names. If there are any, the record has a call that was not inlined only if it goes to one.
  Strings only_refusals_of;
};

struct OptionSet {
  std::optional<ProfileUse> profile;
  Instrumentation instrumentation = Instrumentation::None;
  CounterSettings counters;
  // Link the library that looks after each process's counts (collect/count_ledger.hpp).
  bool guards_counts = true;
  SampleAnchors anchors = SampleAnchors::None;
  bool frame_pointers = false;  // for call stacks
  bool record_inlines = false;
  std::vector<LlvmOption> llvm;
  ReplayFiles replay;
  Lto lto = Lto::Thin;
  Strings fat_libraries;   // patterns for the archives whose objects are fat under Lto::Thin too
  Strings linker_options;  // of lld itself, with no bearing on prelink
  RuntimeSettings runtime;
  std::string allocator_library;

  // Replaces an option of the same name.
  void set(const LlvmOption& option);
  bool has(std::string_view name) const;

  // These go before the project's flags, which may override them.
  Strings prelink_defaults() const;
  Strings postlink_defaults() const;
  // These keep source locations, as remarks need, and emit no debug information. Builds that record
  // nothing get them too, so that all start from the same bitcode.
  static Strings location_flags();
  // These go last, and win.
  Strings prelink_flags() const;
  Strings postlink_flags() const;
  // For clang's front end alone, in place of prelink_flags(), which then apply to the bitcode that it writes.
  // As few options as possible bear on these, so that builds share that bitcode. Empty if a compile must be
  // whole.
  Strings front_end_flags() const;
  // In place of postlink_flags(), for a link that keeps the project's own linker.
  Strings own_linker_flags() const;
  // Added to the link of a program, and to lld's link of a shared library.
  Strings program_flags() const;
  Strings library_flags() const;

  // The same options, for a file that is left out of LTO or of the profile.
  OptionSet without_lto() const;
  OptionSet without_profile() const;
  // Those of prelink_flags() that a profile can do without, and that some code cannot take.
  Strings dispensable_flags() const;

  // Added to a link that distributes its backends, which see none of lld's own options.
  Strings distributed_backend_flags() const;
  // The project's flags that would defeat these.
  Strings conflicting_flags() const;
  // C source to compile without LTO and add to every link; usually empty.
  std::string link_support_source() const;
};

}  // namespace pgoloop
