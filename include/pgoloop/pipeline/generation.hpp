// A job whose stages add up to a generation.
#pragma once

#include "pgoloop/engine/job.hpp"
#include "pgoloop/model/workspace.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::pipeline {

using engine::Observer;

struct JobOptions {
  std::optional<std::string> label;  // for the generation, if it succeeds
  store::Standing standing = store::Standing::Latest;
  // A queued job that this process has claimed, under the store's shared lock.
  std::optional<JobId> claimed;
};

struct GenerationJob {
  std::string kind;  // "run", "refresh" or "import"
  store::GenerationOrigin origin;
  // Jobs that agree in this ask for the same. They then take turns, and give one generation.
  Hash request;
  JobOptions options;
};

struct RunResult {
  // With the stages as this job saw them. Absent if it failed before it had a generation.
  std::optional<store::Generation> generation;
  std::optional<Error> error;
};

// `body` runs the stages and fills in the products as they come, so that a generation which fails shows
// how far it got. If every stage is reused, the result is the generation that they made before.
RunResult make_generation(const Workspace& workspace, const GenerationJob& spec, const Observer& observer,
                          const std::function<void(engine::Job&, store::GenerationProducts&)>& body);

store::ToolchainRecord record_of(const Toolchain& toolchain);

}  // namespace pgoloop::pipeline
