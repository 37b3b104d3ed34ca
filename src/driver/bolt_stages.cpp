#include <fmt/core.h>

#include "pgoloop/driver/installation.hpp"
#include "pgoloop/profile/bolt.hpp"
#include "post_link.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {
namespace {

using WeightedFiles = std::vector<std::pair<fs::path, double>>;

// Their place is fixed in the binary, so they are moved away after each workload.
std::vector<Measurement> instrumented_counts(Loop& loop) {
  const Build optimized = *loop.build;
  const store::FinishedStage instrumented = rewrite_stage(
      loop, "bolt-instrument", {}, [&](const StagePlace& place, const fs::path& tree, store::StageOutput&) {
        for (std::size_t i = 0; i < optimized.binaries.size(); ++i)
          PostLink{loop.toolchain, place.log, place.tick}.instrument(
              tree / optimized.binaries[i].path, place.directory / "counts" / std::to_string(i));
      });
  const fs::path counts = loop.store().stage_directory(instrumented.id) / "counts";
  const FileLock turn =
      loop.job.take_turn(hash_bytes(counts.string()), "another job's use of the same BOLT counters");
  std::vector<Measurement> measurements;
  for (const collect::Workload& workload : loop.config.workloads) {
    const auto collect = [&](const StagePlace&, const WorkloadRunner& run, store::StageOutput& output) {
      remove_tree(counts);
      fs::create_directory(counts);
      run([](collect::Part, ProcessSpec&) {});
      std::map<std::size_t, WeightedFiles> by_binary;
      for (const fs::directory_entry& file : fs::directory_iterator(counts))
        by_binary[std::stoul(file.path().filename())].emplace_back(file, 1);
      output.result["profiles"] = Json::array();
      for (const auto& [binary, files] : by_binary) {
        profile::merge_bolt_counts(files, counts / "merged");
        output.result["profiles"].push_back(
            {{"binary", optimized.binaries.at(binary).path},
             {"hash", output.objects.emplace_back(loop.store().put_object(counts / "merged")).hex}});
      }
      remove_tree(counts);
    };
    const store::FinishedStage stage = workload_stage(loop, "bolt-train", workload, {}, collect);
    for (const Json& part : stage.result.at("profiles"))
      measurements.push_back({part.at("binary").get<std::string>(), {part.at("hash")}, workload.weight});
  }
  loop.build = optimized;
  return measurements;
}

std::vector<Measurement> sampled_counts(Loop& loop) {
  Json& report = loop.job.products().report;
  const Json of_the_profile = report.value("sampling", Json());
  if (!loop.sampler) loop.sampler = choose_sampler(loop.settings().sampling, own_program());
  sample_stages(loop);
  of_the_profile.is_null() ? void(report.erase("sampling")) : void(report["sampling"] = of_the_profile);

  std::vector<Measurement> measurements;
  for (const Recording& recording : loop.recordings) {
    const auto work = [&](const StagePlace& place) {
      const TemporaryDirectory scratch(place.directory);
      std::vector<fs::path> traces;
      for (const std::string& hash : recording.traces) traces.push_back(loop.store().object_path({hash}));
      store::StageOutput output{{{"profiles", Json::array()}}};
      for (const BuiltBinary& binary : loop.build->binaries) {
        const fs::path file = loop.build->directory / binary.path;
        if (!profile::aggregate_branches(traces, profile::open_binary(file), scratch.path() / "branches"))
          continue;
        PostLink{loop.toolchain, place.log, place.tick}.convert_samples(file, scratch.path() / "branches",
                                                                        scratch.path() / "counts");
        output.result["profiles"].push_back(
            {{"binary", binary.path},
             {"hash", output.objects.emplace_back(loop.store().put_object(scratch.path() / "counts")).hex}});
      }
      return output;
    };
    const store::FinishedStage stage =
        loop.job.stage({.kind = "perf2bolt", .name = "perf2bolt", .inputs = recording.traces, .work = work});
    for (const Json& part : stage.result.at("profiles"))
      measurements.push_back(
          {part.at("binary").get<std::string>(), {part.at("hash")}, weight_of(loop, recording)});
  }
  return measurements;
}

// BOLT rewrites machine code, and a mistake of its own exits 0.
void verify_stages(Loop& loop, const fs::path& original) {
  for (const collect::Workload& workload : loop.config.workloads) {
    workload_stage(loop, "verify", workload, {},
                   [&](const StagePlace& place, const WorkloadRunner& run, store::StageOutput& output) {
                     const auto printed_by = [&](const fs::path& build, const fs::path& log) {
                       std::string hashes;
                       for_each_line(log, [&](std::string_view line) {
                         hashes = hash_bytes(hashes + replace_all(std::string(line), build.string(), "")).hex;
                       });
                       return hashes;
                     };
                     const auto before = [&](const char* name) {
                       run_workload(workload, {loop.project(), original, place.directory / name, place.tick},
                                    [](collect::Part, ProcessSpec&) {});
                       return printed_by(original, place.directory / name);
                     };
                     const std::string expected = before("before");
                     try {
                       run([](collect::Part, ProcessSpec&) {});
                     } catch (const Error& error) {
                       if (error.status() != ExitStatus::Failed) throw;
                       throw refusal(std::string("after BOLT, ") + error.what(),
                                     "it passes without BOLT; change options under [bolt], or turn it off");
                     }
                     output.result["summary"] = "the same output as before BOLT";
                     if (printed_by(loop.build->directory, place.log) == expected) return;
                     if (before("again") == expected) {
                       throw refusal(
                           fmt::format("after BOLT, workload {} prints something else", workload.name),
                           fmt::format("compare {} with {}; change options under [bolt], or turn it off",
                                       display_path(place.directory / "before"), display_path(place.log)));
                     }
                     output.result["summary"] = "it passes; its output varies anyway";
                   });
  }
}

}  // namespace

void bolt_stages(Loop& loop) {
  const BoltSettings& settings = loop.settings().bolt;
  const Build optimized = *loop.build;
  std::map<fs::path, WeightedFiles> counts;
  Json inputs = Json::array({settings.options});
  for (const Measurement& part :
       settings.profile == "samples" ? sampled_counts(loop) : instrumented_counts(loop)) {
    if (fs::is_empty(loop.store().object_path(part.profile))) continue;
    counts[part.binary].emplace_back(loop.store().object_path(part.profile), part.weight);
    inputs.push_back({part.binary, part.profile.hex, part.weight});
  }
  if (counts.empty())
    throw refusal("the workloads left no counts for BOLT",
                  "programs must exit normally; for a server, set profile = \"samples\" under [bolt]");

  const store::FinishedStage stage = rewrite_stage(
      loop, "bolt", inputs, [&](const StagePlace& place, const fs::path& tree, store::StageOutput& output) {
        Json binaries = Json::array();
        for (const BuiltBinary& binary : optimized.binaries) {
          if (!counts.contains(binary.path)) continue;
          profile::merge_bolt_counts(counts.at(binary.path), place.directory / "counts");
          const Hash merged =
              output.objects.emplace_back(loop.store().put_object(place.directory / "counts"));
          PostLink{loop.toolchain, place.log, place.tick}.reorder(
              tree / binary.path, loop.store().object_path(merged), settings.options);
          binaries.push_back(
              {{"path", binary.path}, {"linked_build_id", binary.build_id}, {"counts", merged.hex}});
        }
        fs::remove(place.directory / "counts");
        output.result["summary"] =
            fmt::format("{} of {} outputs", binaries.size(), optimized.binaries.size());
        output.result["report"] = {{"bolt", binaries}};
      });
  verify_stages(loop, optimized.directory);
  make_final(loop, stage);
}

}  // namespace pgoloop::driver
