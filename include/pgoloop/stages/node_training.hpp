// Runs the stage of one workload on a node. All of it runs there, since what a workload reads and starts can
// be watched only on its own machine.
#pragma once

#include "pgoloop/collect/samples.hpp"
#include "pgoloop/stages/workload.hpp"

namespace pgoloop::stages {

// The output of Sample if there is a `sampler`, else of Train. Nothing if the stage is to run here.
std::optional<Document> train_on_node(const WorkloadOnBuild& subject,
                                      const std::optional<collect::Sampler>& sampler, Workplace& place);

// The node's side of that. `folder` has the request, and gets the answer.
void train_for_caller(const fs::path& folder);

}  // namespace pgoloop::stages
