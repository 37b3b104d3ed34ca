// What a recipe's stages share, and the stages themselves: one file for each kind.
#pragma once

#include "job.hpp"
#include "pgoloop/buildsys/build.hpp"
#include "pgoloop/collect/samples.hpp"
#include "pgoloop/profile/profile.hpp"
#include "project_files.hpp"
#include "replay_plan.hpp"

namespace pgoloop::driver {

struct BuiltBinary {
  fs::path path;  // relative to the build directory
  std::string build_id;
  Hash hash;
  bool children_may_skip_exit = false;
};

struct Build {
  store::StageId stage;
  fs::path directory;
  OptionSet options;
  std::vector<BuiltBinary> binaries;
};

// What one workload gave for one binary, waiting to be merged.
struct Measurement {
  fs::path binary;
  Hash profile;
  double weight = 1;
};

// The samples of one workload on the current build.
struct Recording {
  const collect::Workload* workload = nullptr;
  Strings traces;   // hashes
  Strings started;  // the binaries that it ran
  double exposure = 1;
};

struct Loop {
  Job& job;
  const RunRequest& request;
  const config::Config& config;
  const Toolchain& toolchain;
  ProjectFiles& files;
  const std::optional<ReplayPlan>& replay;

  std::optional<collect::Sampler> sampler;
  std::vector<Recording> recordings;
  std::optional<Build> build;  // the most recent
  std::vector<Measurement> measurements;
  std::optional<store::StoredProfile> profile;
  buildsys::BuildSession build_session;

  store::Store& store() const { return job.store(); }
  const fs::path& project() const { return files.tree().root; }
  const config::Settings& settings() const { return config.recipe.settings; }
};

OptionSet options_from(const config::Settings& settings, const std::optional<ProfileUse>& profile,
                       const Toolchain& toolchain, store::Store& store, const fs::path& project);
// The options that every build of the loop starts from, with its profile if it has one yet.
OptionSet common_options(const Loop& loop);
void note_settings_without_effect(const Loop& loop);
Json describe(const buildsys::Output& output);
std::vector<BuiltBinary> binaries_of(const store::FinishedStage& stage);
void build_stage(Loop& loop, const std::string& name, const OptionSet& options);
void audit_stage(Loop& loop);
void staleness_stage(Loop& loop, const DecisionSource& decisions);
// The optimized build, its inline decisions and its audit. Only the last is replayed.
void optimize_stages(Loop& loop, bool is_last);

// Runs one workload on the current build under a collector. `collect` is given the stage's place
// and a function that runs the workload and tells which binaries it started.
using WorkloadRunner = std::function<std::set<fs::path>(const collect::Collector&)>;
store::FinishedStage workload_stage(
    Loop& loop, const std::string& kind, const collect::Workload& workload, const Json& settings,
    const std::function<void(const StagePlace&, const WorkloadRunner&, store::StageOutput&)>& collect);
void train_stages(Loop& loop);

void merge_stage(Loop& loop);
// Merges inlinees' samples back into their outlined copies. LLVM does that only within a module.
void flatten_stage(Loop& loop);
store::StoredProfile import_stage(Job& job, const profile::Profile& profile);
// Stores a profile that a stage made, and says so in its output. stored_profile() reads that back.
void keep_profile(store::Store& store, const profile::Profile& profile, store::StageOutput& output);
store::StoredProfile stored_profile(const store::FinishedStage& stage);

}  // namespace pgoloop::driver
