#include "pgoloop/stages/uploads.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/stages/merge.hpp"
#include "pgoloop/stages/profgen.hpp"

namespace pgoloop::stages {
namespace {

// Ages within a batch then differ by under a tenth in weight.
constexpr double batches_in_a_half_life = 8;
constexpr double least_weight = 0.01;

struct BatchProfile {
  std::string binary;
  Hash hash;
  std::string form;  // "flat probe"; only profiles of one form can be merged

  void fields(auto& field) {
    field("binary", binary);
    field("hash", hash);
    field("form", form);
  }
};

// Turns a batch of uploads into a profile for each binary that they sampled.
struct DigestBatch {
  static constexpr const char* kind = "profgen";

  // Later refreshes read this from the store, also when an earlier release wrote it.
  struct Output {
    StageId stage{};
    std::vector<BatchProfile> profiles;

    void fields(auto& field) {
      field("stage", stage);
      field("profiles", profiles);
    }
  };

  const Setup& setup;
  std::vector<store::Upload> uploads;

  void key(Key& key) const {
    for (const store::Upload& upload : uploads) key("the upload " + upload.trace.hex, upload.build_ids);
  }

  Output run(Workplace& place) const {
    std::map<std::string, std::vector<fs::path>> traces_by_build_id;
    for (const store::Upload& upload : uploads) {
      for (const std::string& build_id : upload.build_ids)
        traces_by_build_id[build_id].push_back(place.store.checked_object(upload.trace));
    }
    Output output{.stage = place.id};
    for (const auto& [build_id, traces] : traces_by_build_id) {
      try {
        output.profiles.push_back(digest(build_id, traces, place));
      } catch (const Damage&) {
        throw;
      } catch (const Error& error) {
        // Useless samples must not block every later refresh.
        if (error.status() != ExitStatus::BadInput && error.status() != ExitStatus::Refused) throw;
        place.note(fmt::format("left out {}: {}", counted(traces.size(), "upload"), error.what()));
      }
    }
    place.summarize(counted(uploads.size(), "upload"));
    return output;
  }

  BatchProfile digest(const std::string& build_id, const std::vector<fs::path>& traces,
                      Workplace& place) const {
    const store::KnownBinary binary = sampled_binaries(place.store, {build_id}).front();
    profile::ProfgenOptions options = profgen_options(setup, place);
    options.stacks = binary.has_stacks ? profile::Stacks::Use : profile::Stacks::Ignore;
    const TemporaryDirectory scratch(place.directory);
    const profile::GeneratedProfiles generated = profile::generate_profiles(
        setup.toolchain, traces, {profile::open_binary(binary.file)}, options, scratch.path());
    const profile::Profile& made = generated.profiles.front().profile;
    return {binary.name, place.keep(made.file),
            layout_name(traits_of(made).layout) + " " + name_of(made.kind)};
  }
};

struct MergeBatches {
  static constexpr const char* kind = "merge";
  using Output = UploadedProfile;

  const Toolchain& toolchain;
  PartialProfiles samples;
  std::int64_t uploads = 0;
  double weighted_samples = 0;

  void key(Key& key) const {
    key("the toolchain", toolchain.identity);
    key("the uploads", samples);
  }
  Output run(Workplace& place) const {
    return {keep_merged_samples(place, toolchain, files_of(place.store, samples)), uploads};
  }
};

void digest_pending_uploads(engine::Job& job, const Setup& setup, double half_life_seconds) {
  const double span = half_life_seconds / batches_in_a_half_life;
  std::vector<std::vector<store::Upload>> batches;
  for (const store::Upload& upload : pending_uploads(job.store())) {
    if (batches.empty() || upload.received > batches.back().front().received + span) batches.emplace_back();
    batches.back().push_back(upload);
  }
  for (const std::vector<store::Upload>& batch : batches)
    add_batch(job.store(), job.prepare(DigestBatch{setup, batch}).stage, batch);
}

// Drops the batches that are too old to matter, and weighs the rest.
MergeBatches weigh_batches(engine::Job& job, const Toolchain& toolchain, double half_life_seconds) {
  MergeBatches merge{.toolchain = toolchain};
  std::optional<double> newest;
  std::string newest_form;
  for (const store::Batch& batch : batches(job.store())) {
    const auto digest = engine::result_of(batch.stage).output.as<DigestBatch::Output>();
    // Age counts from the newest batch, not from now, so the profile stays as it is until samples come.
    const double age = newest.value_or(batch.received) - batch.received;
    const double weight = std::exp2(-age / half_life_seconds);
    if (weight < least_weight || digest.profiles.empty()) {
      drop_batch(job.store(), batch.stage.id);
      continue;
    }
    if (!newest) {
      newest = batch.received;
      newest_form = digest.profiles.front().form;
    }
    merge.uploads += batch.uploads;
    merge.weighted_samples += weight * static_cast<double>(batch.samples);
    for (const BatchProfile& part : digest.profiles) {
      if (part.form == newest_form) {
        merge.samples.parts.push_back(
            {part.binary, part.hash, least_weight * std::round(weight / least_weight)});
      } else {
        job.note(fmt::format("left out the {} samples of {}, which do not merge with the newest, {} ones",
                             part.form, part.binary, newest_form));
      }
    }
  }
  return merge;
}

// Merging multiplies counts to make the weights whole, and a sum takes places that were seen once for more.
std::uint64_t density_of(const store::Store& store, const PartialProfiles& samples,
                         const StoredProfile& merged) {
  double sum = 0;
  for (const profile::WeightedProfile& part : files_of(store, samples))
    sum += part.weight * static_cast<double>(profile::density_of(part.profile));
  return std::min(static_cast<std::uint64_t>(sum), profile::density_of(file_of(store, merged)));
}

}  // namespace

UploadedProfile merge_uploads(engine::Job& job, const Setup& setup, double half_life_seconds) {
  // Checked first, or a fault of the set-up would be taken for useless samples, which are dropped.
  setup.toolchain.tool("llvm-profgen");
  profile::check_profgen_options(setup.toolchain, setup.plan.sampling.profgen_options);

  const FileLock turn = job.take_turn(hash_bytes("uploads"), "another job's merge of the uploads");
  digest_pending_uploads(job, setup, half_life_seconds);
  const MergeBatches merge = weigh_batches(job, setup.toolchain, half_life_seconds);
  if (merge.samples.parts.empty()) {
    throw refusal("no usable samples have been uploaded",
                  "send some with 'pgoloop record --pid PID --duration 1m --upload URL'");
  }
  const UploadedProfile uploaded = job.run(merge);
  const profile::Density density{static_cast<std::uint64_t>(merge.weighted_samples),
                                 density_of(job.store(), merge.samples, uploaded.profile),
                                 setup.plan.sampling.min_density};
  if (!density.is_enough())
    job.note("the uploads have " + density.describe() + "; code that they missed will be optimized for size");
  return uploaded;
}

std::vector<Hash> digested_uploads(const store::Store& store) {
  std::vector<Hash> profiles;
  for (const store::Batch& batch : batches(store)) {
    for (const BatchProfile& part : engine::result_of(batch.stage).output.as<DigestBatch::Output>().profiles)
      profiles.push_back(part.hash);
  }
  return profiles;
}

std::vector<store::KnownBinary> sampled_binaries(const store::Store& store, const Strings& build_ids) {
  std::vector<store::KnownBinary> known;
  for (const std::string& build_id : std::set(build_ids.begin(), build_ids.end())) {
    const auto binary = find_binary(store, build_id);
    if (binary && fs::exists(binary->file)) known.push_back(*binary);
  }
  if (!known.empty()) return known;
  throw bad_input("the store has no binary with the build id " + printable(join(build_ids, " or ")),
                  "run 'pgoloop profile register FILE' there, with the binary from before stripping");
}

}  // namespace pgoloop::stages
