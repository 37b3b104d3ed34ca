// The stages of the sampling recipes.
#pragma once

#include "loop.hpp"

namespace pgoloop::driver {

// Chooses the sampler and checks the tools, so that nothing is found missing after a long build.
std::optional<collect::Sampler> prepare_sampling(const config::Recipe& recipe, const Toolchain& toolchain);
// The recipe's stages, with those before the last repeated for each round.
std::vector<config::StageKind> stages_in_rounds(const config::Recipe& recipe);
Json describe(const collect::SamplingSettings& settings);

// A build that can be sampled, optimized with the profile if there is one already.
void probe_stage(Loop& loop);
void sample_stages(Loop& loop);
// A workload that was repeated, or sampled faster, must not count for more.
double weight_of(const Loop& loop, const Recording& recording);
void profgen_stages(Loop& loop);
void merge_samples_stage(Loop& loop);
// Turns new uploads into profiles, and merges those of all ages into the loop's.
void upload_stages(Loop& loop);
// Does nothing unless the profile has flat contexts and is not preinlined yet.
void preinline_stage(Loop& loop);

store::StageOutput merged_samples(const Loop& loop, const std::vector<Measurement>& measurements,
                                  const StagePlace& place);
// Where binaries have different functions of one name, the hottest binary's is kept, with a note.
void keep_merged_samples(store::Store& store, const Toolchain& toolchain,
                         std::vector<profile::WeightedProfile> parts, const fs::path& scratch,
                         store::StageOutput& output);

}  // namespace pgoloop::driver
