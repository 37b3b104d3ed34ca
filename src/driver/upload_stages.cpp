// Each upload goes through llvm-profgen once, in a batch. A refresh then only weighs the batches.
#include <fmt/core.h>

#include <cmath>

#include "pgoloop/driver/uploads.hpp"
#include "pgoloop/profile/samples.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {
namespace {

// Ages within a batch then differ by under a tenth in weight.
constexpr double batches_in_a_half_life = 8;
constexpr double least_weight = 0.01;

store::StageOutput digest(Loop& loop, const std::vector<store::Upload>& uploads, const StagePlace& place) {
  std::map<std::string, std::vector<fs::path>> traces_of;
  for (const store::Upload& upload : uploads) {
    for (const std::string& build_id : upload.build_ids)
      traces_of[build_id].push_back(loop.store().object_path(upload.trace));
  }
  store::StageOutput output{{{"summary", counted(uploads.size(), "upload")}, {"profiles", Json::array()}}};
  for (const auto& [build_id, traces] : traces_of) {
    const TemporaryDirectory scratch(place.directory);
    try {
      const store::KnownBinary binary = sampled_binaries(loop.store(), {build_id}).front();
      const profile::ProfgenOptions options{
          .stacks = binary.has_stacks ? profile::Stacks::Use : profile::Stacks::Ignore,
          .profgen_options = loop.settings().sampling.profgen_options,
          .log = place.log};
      const profile::Profile made =
          generate_profiles(loop.toolchain, traces, {profile::open_binary(binary.file)}, options,
                            scratch.path())
              .profiles.front()
              .profile;
      output.objects.push_back(loop.store().put_object(made.file));
      output.result["profiles"].push_back(
          {{"binary", binary.name},
           {"hash", output.objects.back().hex},
           {"form", layout_name(traits_of(made).layout) + " " + kind_name(made.kind)}});
    } catch (const Error& error) {
      // Useless samples must not block every later refresh.
      if (error.status() != ExitStatus::BadInput && error.status() != ExitStatus::Refused) throw;
      output.result["notes"].push_back(
          fmt::format("left out {}: {}", counted(traces.size(), "upload"), error.what()));
    }
  }
  return output;
}

void batch_pending_uploads(Loop& loop) {
  const std::vector<store::Upload> pending = pending_uploads(loop.store());
  const double span = loop.config.upload_half_life_seconds / batches_in_a_half_life;
  for (auto next = pending.begin(); next != pending.end();) {
    std::vector<store::Upload> batch;
    Json traces = Json::array();
    for (const double end = next->received + span; next != pending.end() && next->received <= end; ++next) {
      traces.push_back(batch.emplace_back(*next).trace.hex);
    }
    const auto work = [&](const StagePlace& place) { return digest(loop, batch, place); };
    add_batch(loop.store(),
              loop.job
                  .stage({.kind = "profgen",
                          .name = "profgen",
                          .inputs = traces,
                          .work = work,
                          .identifies_generation = false})
                  .id,
              batch);
  }
}

}  // namespace

void upload_stages(Loop& loop) {
  // Here, where a fault of the set-up cannot be taken for one of the samples.
  loop.toolchain.tool("llvm-profgen");
  profile::check_profgen_options(loop.toolchain, loop.settings().sampling.profgen_options);
  const FileLock turn = loop.job.take_turn(hash_bytes("uploads"), "another job's merge of the uploads");
  batch_pending_uploads(loop);

  std::vector<Measurement> parts;
  Json inputs = Json::array({loop.toolchain.identity.hex});
  std::string form;
  std::optional<double> newest;
  std::int64_t uploads = 0;
  for (const store::Batch& batch : batches(loop.store())) {
    // Against the newest, not the clock: without new samples the profile stays as it is.
    const double weight =
        std::exp2((batch.received - newest.value_or(batch.received)) / loop.config.upload_half_life_seconds);
    if (weight < least_weight || batch.stage.result.at("profiles").empty()) {
      drop_batch(loop.store(), batch.stage.id);
      continue;
    }
    newest = newest.value_or(batch.received);
    uploads += batch.uploads;
    for (const Json& part : batch.stage.result.at("profiles")) {
      if (form.empty()) form = part.at("form");
      if (part.at("form") != form) {
        loop.job.note(
            fmt::format("left out the {} samples of {}, which do not merge with the newest, {} ones",
                        part.at("form").get<std::string>(), part.at("binary").get<std::string>(), form));
        continue;
      }
      parts.push_back({part.at("binary").get<std::string>(),
                       {part.at("hash")},
                       least_weight * std::round(weight / least_weight)});
      inputs.push_back({part.at("hash"), parts.back().weight});
    }
  }
  if (parts.empty()) {
    throw refusal("no usable samples have been uploaded",
                  "send some with 'pgoloop record --pid PID --duration 1m --upload URL'");
  }
  const auto work = [&](const StagePlace& place) {
    store::StageOutput output = merged_samples(loop, parts, place);
    output.result["report"] = {{"uploads", uploads}};
    return output;
  };
  loop.profile =
      stored_profile(loop.job.stage({.kind = "merge", .name = "merge", .inputs = inputs, .work = work}));
  loop.job.products().profile = loop.profile;
}

}  // namespace pgoloop::driver
