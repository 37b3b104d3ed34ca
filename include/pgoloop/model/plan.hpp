// A plan holds every setting that decides what a run builds. The same plan, applied to the same
// source and the same profile or training, gives the same program.
//
// A generation records its plan exactly, so a workflow can take one, change a field and build again.
// Each field has a row in the table of settings (config/settings.hpp), which reads and records it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/buildsys/settings.hpp"
#include "pgoloop/collect/sampling_settings.hpp"
#include "pgoloop/collect/workload.hpp"
#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop {

enum class StageKind { Instrument, CsInstrument, Train, Probe, Sample, Profgen, Merge, Preinline, Optimize };
const Strings& names_of(StageKind);

// How a recipe gets its profile.
enum class Training { None, Counts, Samples };

struct Recipe {
  std::string name;
  std::string source;  // as it was asked for: a name or a path
  std::vector<StageKind> stages;

  Training training() const;
  bool has(StageKind stage) const;
  bool operator==(const Recipe&) const = default;
};

struct InliningSettings {
  std::optional<bool> cost_benefit;  // unset: LLVM's choice for the kind of profile
  std::optional<int> savings_multiplier;
  bool loader = true;
  bool static_thresholds = false;

  bool operator==(const InliningSettings&) const = default;
};

struct LayoutSettings {
  bool split_functions = false;
  std::string function_order;  // empty: the linker's own

  bool operator==(const LayoutSettings&) const = default;
};

enum class BoltProfile { Instrument, Samples };
const Strings& names_of(BoltProfile);

struct BoltSettings {
  bool enabled = false;
  BoltProfile profile = BoltProfile::Instrument;
  Strings options;

  bool operator==(const BoltSettings&) const = default;
};

struct VerifySettings {
  bool enabled = true;
  std::string command;
  std::optional<double> timeout;
  Strings allow;

  bool operator==(const VerifySettings&) const = default;
};

// What keeps the fix that a bisection found. The paths start at the project.
struct PatchSettings {
  std::string replay;
  std::string profile;
  Strings functions;

  bool operator==(const PatchSettings&) const = default;
};

enum class Untrained { Size, Speed };
const Strings& names_of(Untrained);

struct Plan {
  Recipe recipe;
  std::optional<std::string> clang;  // a recorded plan has the path that was found
  buildsys::BuildSettings build;
  // [build] env may hold secrets, so a plan has only its hash. That is empty if there are no variables.
  std::string env_hash;
  std::vector<collect::Workload> workloads;

  bool record_inlines = true;
  Lto lto = Lto::Thin;
  Untrained untrained = Untrained::Size;
  std::vector<LlvmOption> llvm;  // a later one of the same name wins
  InliningSettings inlining;
  PatchSettings patch;
  LayoutSettings layout;
  CounterSettings counters;
  collect::SamplingSettings sampling;
  Strings allowed_mismatches;
  VerifySettings verify;
  BoltSettings bolt;
  RuntimeSettings runtime;
  bool strip = false;

  // How often the run builds, trains and merges before its optimized build.
  int training_rounds() const;
  // What the other settings ask of LLVM, followed by `llvm`, which has the last word.
  std::vector<LlvmOption> llvm_options() const;

  bool operator==(const Plan&) const = default;
};

}  // namespace pgoloop
