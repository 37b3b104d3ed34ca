// What did a generation's training reach, and what did it miss? (docs/training.md)
#pragma once

#include "pgoloop/coverage/report.hpp"
#include "pgoloop/model/workspace.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::workflows {

struct CoverageRequest {
  Strings programs;  // patterns; empty: all but those that were left out of training
  Strings paths;
  // A file of samples, a profile, a generation, or the word "uploads".
  std::optional<std::string> against;
};

// The caller holds the store's lock.
coverage::Report coverage_of(const Workspace& workspace, const store::Store& store,
                             const store::Generation& generation, const CoverageRequest& request);

}  // namespace pgoloop::workflows
