// Applies a plan to a project, and gives a generation.
#pragma once

#include <set>

#include "pgoloop/config/config.hpp"
#include "pgoloop/inlining/replay.hpp"
#include "pgoloop/pipeline/generation.hpp"
#include "pgoloop/stages/results.hpp"

namespace pgoloop::pipeline {

// Builds that differ only in their lines, as the tries of a bisection do. Each saves the next some rounds,
// and records only the decisions that show whether its lines held.
struct ReplaySeries {
  DecisionSource likely;  // of a build like those that are wanted
  inlining::Replay::Lessons lessons;
};

// The inline decisions that the optimized build is to repeat.
struct ReplayInput {
  std::string source;  // the file or generation, as the user named it
  std::vector<inlining::ReplayLine> lines;
  inlining::ReplaySettings settings;
  std::set<std::string> callers;  // all that a generation's prelink saw; a file gives none
  std::shared_ptr<ReplaySeries> series;
};

// Each line holds, whether it asks or forbids, and the heuristics decide the rest.
ReplayInput steering(const std::string& source, std::vector<inlining::ReplayLine> lines);

// Training on other machines (docs/shipping.md).
struct RemoteTraining {
  std::vector<stages::TrainingResult> results;
  bool stop_before_training = false;  // at the first round that has no results
  std::optional<fs::path> bundle;     // to pack the build into when it stops

  bool is_used() const { return stop_before_training || !results.empty(); }
  std::vector<stages::TrainingResult> results_of(int round) const;
};

// A trial is a step towards an answer. It uses its profile just as it is given, and is not audited, verified
// or tested.
enum class Aim { Generation, Trial, TrialWithStaleness };

// A plan, and what it is applied to besides the project's source.
struct RunSpec {
  Workspace workspace;
  config::Config config;
  Toolchain toolchain;

  // With either of these there is no training, and only the optimized build is made.
  std::optional<profile::Profile> profile;
  bool from_uploads = false;
  // Of the generation in this store that `profile` is from.
  std::optional<Report> profile_source;
  bool inherits_training = false;  // from that one, which is right only if the code is the same

  std::optional<profile::Profile> patch_profile;  // the plan's, once it has been checked
  std::optional<ReplayInput> replay;
  Aim aim = Aim::Generation;
  RemoteTraining remote;
  bool retrain = false;
  // Files that the command line names. They may lie in the project, but are no part of its source.
  Strings named_files;
  Strings notes;  // on how the plan came about
  JobOptions job;

  bool has_profile() const { return profile || from_uploads; }
};

// Fits the plan to what the run is given, and refuses what cannot go together. It drops the workloads
// unless something will run them, and settles the number of rounds by the results.
void fit_plan(RunSpec& spec);

// Throws for what is wrong before any work starts, and then leaves no trace in the store.
RunResult run(RunSpec spec, const Observer& observer);
// Within a job that is running. The result is shaped like a generation, but the store has only its stages.
store::Generation build_trial(RunSpec spec, store::Store& store, JobId job, const Observer& observer);
// Which stages run() would reuse, and why it would run the others.
std::vector<store::StageUse> dry_run(RunSpec spec);

}  // namespace pgoloop::pipeline
