#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pgoloop/config/config.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/jobs.hpp"

namespace pgoloop::driver {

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

// All that a job needs besides its directory and environment.
struct RunRequest {
  config::Overrides overrides;
  std::optional<std::string> profile;  // a file or a generation
  std::optional<std::string> label;
  bool retrain = false;
  bool from_uploads = false;
  std::optional<std::string> until;
  std::optional<std::string> bundle;
  Strings results;
  ReplayRequest replay;
  // A queued job that this process has claimed, under the store's shared lock.
  std::optional<store::JobId> job;
  store::Standing standing = store::Standing::Latest;
};

using Observer = std::function<void(const store::Event&)>;

struct RunResult {
  // With the stages as this job saw them. Absent if it failed before it had a generation.
  std::optional<store::Generation> generation;
  std::optional<Error> error;
};

// Throws for what is wrong before any work starts, and then leaves no trace.
RunResult run_loop(const fs::path& project, const fs::path& store_root, const RunRequest& request,
                   const Observer& observer);

// A generation that has only a profile.
RunResult import_profile(const fs::path& project, const fs::path& store_root, const fs::path& file,
                         const std::optional<std::string>& label, const Observer& observer);

}  // namespace pgoloop::driver
