// What a run is asked to do: checked before any work starts, and described for the store.
#pragma once

#include "remote_training.hpp"

namespace pgoloop::driver {

Json describe(const RunRequest& request);
Json describe(const Toolchain& toolchain);
Json describe(const config::Config& config);

void fit_to_request(config::Config& config, const RunRequest& request);
// Every round before a bundle's needs results. A sampling recipe does as many rounds as it has results for.
void fit_to_results(config::Recipe& recipe, const RunRequest& request,
                    const std::list<TrainingResult>& results);
void check_tools(const config::Recipe& recipe, const Toolchain& toolchain);
// The workloads' inputs, and the files that the request names.
std::set<fs::path> data_files(const config::Config& config, const RunRequest& request,
                              const fs::path& project);

}  // namespace pgoloop::driver
