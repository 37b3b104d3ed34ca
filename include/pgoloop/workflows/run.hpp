// `pgoloop run`: from the words of its command line to a run of the pipeline.
#pragma once

#include "pgoloop/config/config.hpp"
#include "pgoloop/pipeline/generation.hpp"

namespace pgoloop::workflows {

using engine::Observer;
using pipeline::RunResult;

struct ReplayChoice {
  std::optional<std::string> mode;
  std::optional<std::string> scope;
};

struct ReplayRequest {
  std::optional<std::string> source;  // a file or a generation
  ReplayChoice both;
  ReplayChoice loader;
  ReplayChoice cgscc;
};

struct RunRequest {
  config::Overrides overrides;
  std::optional<std::string> profile;  // a file or a generation
  bool retrain = false;
  bool from_uploads = false;
  std::optional<std::string> until;
  std::optional<std::string> bundle;
  Strings results;
  ReplayRequest replay;
  pipeline::JobOptions job;
};

// Throws for what is wrong before any work starts, and then leaves no trace.
RunResult run(const Workspace& workspace, const RunRequest& request, const Observer& observer);
std::vector<store::StageUse> dry_run(const Workspace& workspace, const RunRequest& request);

}  // namespace pgoloop::workflows
