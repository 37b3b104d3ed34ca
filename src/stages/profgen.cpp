#include "pgoloop/stages/profgen.hpp"

#include <fmt/core.h>
#include "pgoloop/stages/machines.hpp"

namespace pgoloop::stages {

profile::ProfgenOptions profgen_options(const Setup& setup, Workplace& place) {
  const auto show = [&place](const std::string& step) {
    place.progress = [step] { return step; };
    place.tick();
  };
  return {.max_contexts = setup.plan.sampling.max_contexts,
          .profgen_options = setup.plan.sampling.profgen_options,
          .room = {job_count(setup.host), setup.host.max_memory_bytes.value_or(UINT64_MAX)},
          .log = place.log,
          .progress = show};
}

void Profgen::key(Key& key) const {
  key("the toolchain", setup.toolchain.identity);
  key("the binaries", build.binaries);
  key("the samples", recording.traces);
  key("sampling.max_contexts", setup.plan.sampling.max_contexts);
  key("sampling.profgen_options", setup.plan.sampling.profgen_options);
}

PartialProfiles Profgen::run(Workplace& place) const {
  profile::ProfgenOptions options = profgen_options(setup, place);
  options.if_truncated = profile::IfTruncated::KeepWholeSamples;
  const Nodes nodes(setup, place);
  if (const std::vector<cluster::Machine> machines = nodes.machines(); !machines.empty()) {
    const std::uint64_t of_each = std::min(options.room.memory_bytes, UINT64_MAX / machines.size());
    options.room = {cpus_of(machines), of_each * machines.size(), nodes.pool()};
  }
  const TemporaryDirectory scratch(place.directory);
  const profile::GeneratedProfiles generated =
      profile::generate_profiles(setup.toolchain, place.store.checked_objects(recording.traces),
                                 open_binaries(build), options, scratch.path());

  PartialProfiles profiles;
  for (const profile::BinaryProfile& each : generated.profiles)
    profiles.parts.push_back({build.binaries[each.binary].path, place.keep(each.profile.file)});
  nodes.mention_losses();
  place.note(generated.notes);
  place.summarize(fmt::format("samples from {} of {} outputs", profiles.parts.size(), build.binaries.size()));
  return profiles;
}

PartialProfiles generate_profiles(engine::Job& job, const Setup& setup, const Build& build,
                                  const Recordings& recordings) {
  PartialProfiles all;
  for (const Recording& recording : recordings.each) {
    const Build counted_part = Programs(recording.workload->programs, build).counted_part_of(build);
    all.add(job.run(Profgen{setup, counted_part, recording}), recording.weight);
  }
  return all;
}

}  // namespace pgoloop::stages
