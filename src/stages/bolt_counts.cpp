#include "bolt_counts.hpp"

#include "pgoloop/profile/bolt.hpp"
#include "pgoloop/stages/build.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/sample.hpp"
#include "pgoloop/support/installation.hpp"

namespace pgoloop::stages {
namespace {

// Each process of binary N writes "N.PID.fdata" there. The path is fixed in the binaries.
fs::path counts_directory(const store::Store& store, StageId instrumenting) {
  return store.stage_directory(instrumenting) / "counts";
}

struct BoltInstrument {
  static constexpr const char* kind = "rewrite";
  using Output = Build;

  const Setup& setup;
  const Build& build;

  std::string name() const { return "bolt-instrument"; }
  void key(Key& key) const {
    key("the build", build.stage);
    key("llvm-bolt", setup.toolchain.identity_of("llvm-bolt"));
    key("BOLT's runtime", identity_of_file(bolt_runtime(setup.toolchain)));
  }
  Change what_changed(const Earlier&, const Build& copy) const { return damage_to(copy, setup.files); }

  Build run(Workplace& place) const {
    const PostLinkTools tools{setup.toolchain, place.log, place.tick};
    int index = 0;
    return rewritten_copy(build, place, [&](const Binary&, const fs::path& copy) {
      tools.instrument(copy, counts_directory(place.store, place.id) / std::to_string(index));
      ++index;
    });
  }
};

// Each process writes a file of its own when it exits, so those of setup and warmup can be removed.
class BoltCollector : public collect::Collector {
 public:
  explicit BoltCollector(fs::path counts) : counts_(std::move(counts)) {}

  void prepare(collect::Part, ProcessSpec&) override {
    if (!std::exchange(has_begun_, true)) clear();
  }
  void after_warmup(const collect::ProcessIds&) override { clear(); }

 private:
  void clear() const {
    for (const fs::directory_entry& file : fs::directory_iterator(counts_)) fs::remove(file);
  }

  fs::path counts_;
  bool has_begun_ = false;
};

struct BoltTrain {
  static constexpr const char* kind = "bolt-train";
  using Output = PartialProfiles;

  WorkloadOnBuild subject;

  std::string name() const { return subject.stage_name(kind); }
  void key(Key& key) const { subject.key(key); }
  Change what_changed(const Earlier& earlier, const Output&) const { return subject.what_changed(earlier); }

  Output run(Workplace& place) const {
    // All workloads write to the same folder, so it is emptied for each.
    const fs::path counts = counts_directory(place.store, subject.build.stage);
    remove_tree(counts);
    fs::create_directory(counts);
    BoltCollector collector(counts);
    subject.run(place, collector);
    const Programs programs = subject.programs();

    std::map<std::size_t, profile::WeightedFiles> by_binary;
    for (const fs::directory_entry& file : fs::directory_iterator(counts))
      by_binary[std::stoul(file.path().filename())].emplace_back(file, 1);
    PartialProfiles profiles;
    for (const auto& [index, files] : by_binary) {
      if (!programs.may_count(subject.build.binaries.at(index))) continue;
      profile::merge_bolt_counts(files, counts / "merged");
      profiles.parts.push_back({subject.build.binaries.at(index).path, place.keep(counts / "merged")});
    }
    remove_tree(counts);
    return profiles;
  }
};

struct ConvertSamples {
  static constexpr const char* kind = "perf2bolt";
  using Output = PartialProfiles;

  const Toolchain& toolchain;
  const Build& build;
  const Recording& recording;

  void key(Key& key) const {
    key("the binaries", build.binaries);
    key("the samples", recording.traces);
    key("perf2bolt", toolchain.identity_of("perf2bolt"));
  }

  Output run(Workplace& place) const {
    const PostLinkTools tools{toolchain, place.log, place.tick};
    const std::vector<fs::path> traces = place.store.checked_objects(recording.traces);
    const TemporaryDirectory scratch(place.directory);
    const fs::path branches = scratch.path() / "branches";
    const fs::path counts = scratch.path() / "counts";
    PartialProfiles profiles;
    for (const Binary& binary : build.binaries) {
      const fs::path file = build.file_of(binary);
      if (!profile::aggregate_branches(traces, profile::open_binary(file), branches)) continue;
      tools.convert_samples(file, branches, counts);
      profiles.parts.push_back({binary.path, place.keep(counts)});
    }
    return profiles;
  }
};

PartialProfiles instrumented_counts(engine::Job& job, const Setup& setup, const Build& build) {
  const Build instrumented = job.run(BoltInstrument{setup, build});
  const FileLock turn = job.take_turn(hash_bytes(counts_directory(job.store(), instrumented.stage).string()),
                                      "another job's use of the same BOLT counters");
  PartialProfiles all;
  for (const collect::Workload& workload : setup.plan.workloads)
    all.add(job.run(BoltTrain{{setup, workload, instrumented}}), workload.weight);
  return all;
}

PartialProfiles sampled_counts(engine::Job& job, const Setup& setup, const Build& build) {
  const collect::Sampler sampler = choose_sampler(setup.plan.sampling, own_program());
  const Recordings recordings = sample_workloads(job, setup, build, sampler);
  PartialProfiles all;
  for (const Recording& recording : recordings.each) {
    const Build counted_part = Programs(recording.workload->programs, build).counted_part_of(build);
    all.add(job.run(ConvertSamples{setup.toolchain, counted_part, recording}), recording.weight);
  }
  return all;
}

}  // namespace

PartialProfiles collect_bolt_counts(engine::Job& job, const Setup& setup, const Build& build) {
  const bool samples = setup.plan.bolt.profile == BoltProfile::Samples;
  PartialProfiles counts =
      samples ? sampled_counts(job, setup, build) : instrumented_counts(job, setup, build);
  std::erase_if(counts.parts, [&](const PartialProfile& part) {
    return fs::is_empty(job.store().checked_object(part.hash));
  });
  return counts;
}

}  // namespace pgoloop::stages
