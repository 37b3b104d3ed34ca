// The post-link step that lays machine code out again with llvm-bolt.
#include "pgoloop/profile/bolt.hpp"

#include <fmt/core.h>

#include "bolt_counts.hpp"
#include "pgoloop/stages/build.hpp"
#include "pgoloop/stages/deployment.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/workload.hpp"

namespace pgoloop::stages {
namespace {

struct Reorder {
  static constexpr const char* kind = "rewrite";

  struct Output {
    Build build;
    std::vector<BoltedBinary> rewritten;

    void fields(auto& field) {
      field("build", build);
      field("rewritten", rewritten);
    }
  };

  const Setup& setup;
  const Build& build;
  PartialProfiles counts;

  std::string name() const { return "bolt"; }
  void key(Key& key) const {
    key("the build", build.stage);
    key("the counts", counts);
    key("bolt.options", setup.plan.bolt.options);
    key("runtime.huge_pages", setup.plan.runtime.huge_pages);
    key("llvm-bolt", setup.toolchain.identity_of("llvm-bolt"));
  }
  Change what_changed(const Earlier&, const Output& output) const {
    return damage_to(output.build, setup.files);
  }

  Output run(Workplace& place) const {
    std::map<fs::path, profile::WeightedFiles> by_binary;
    for (const PartialProfile& part : counts.parts)
      by_binary[part.binary].emplace_back(place.store.checked_object(part.hash), part.weight);
    const PostLinkTools tools{setup.toolchain, place.log, place.tick};
    const TemporaryDirectory scratch(place.directory);
    Output output;
    output.build = rewritten_copy(build, place, [&](const Binary& binary, const fs::path& copy) {
      if (!by_binary.contains(binary.path)) return;
      profile::merge_bolt_counts(by_binary.at(binary.path), scratch.path() / "counts");
      const Hash merged = place.keep(scratch.path() / "counts");
      Strings given = setup.plan.bolt.options;
      if (setup.plan.runtime.huge_pages && binary.kind == BinaryKind::Executable)
        append(given, {"-hugify", "-no-huge-pages=0"});
      const Strings options = bolt_options(given);
      tools.reorder(copy, place.store.checked_object(merged), options);
      output.rewritten.push_back({binary.path, binary.build_id, merged, options});
    });
    place.summarize(fmt::format("{} of {} outputs", output.rewritten.size(), build.binaries.size()));
    return output;
  }
};

// Generations of that format lost each default whose name was part of a given option. Their
// installed files must get the layout that was verified.
Strings first_format_options(const Strings& given) {
  Strings all = bolt_options({});
  std::erase_if(all, [&](const std::string& usual) {
    return contains(join(given, " "), usual.substr(0, usual.find('=')));
  });
  append(all, given);
  return all;
}

// The build's own path is left out, since that is all that may differ between two builds.
Hash hash_of_printed(const fs::path& log, const Build& build) {
  Hash hash;
  for_each_line(log, [&](std::string_view line) {
    hash = hash_bytes(hash.hex + replace_all(std::string(line), build.directory.string(), ""));
  });
  return hash;
}

// BOLT rewrites machine code, and a mistake of its own exits 0. So each workload must do the same after
// it as before.
struct VerifyRewrite {
  static constexpr const char* kind = "verify";
  using Output = engine::Nothing;

  WorkloadOnBuild subject;
  const Build& original;

  std::string name() const { return subject.stage_name(kind); }
  void key(Key& key) const { subject.key(key); }
  Change what_changed(const Earlier& earlier, const Output&) const { return subject.what_changed(earlier); }

  Hash printed_by_original(const fs::path& log, const Workplace& place) const {
    buildsys::BuildSite site = site_of(subject.setup, original, place);
    site.log = log;
    collect::Collector nothing;
    run_workload(subject.workload, Deployment(site, original, subject.workload).place(), nothing);
    return hash_of_printed(log, original);
  }

  Hash printed_by_rewritten(Workplace& place) const {
    try {
      subject.run(place);
    } catch (const Error& error) {
      if (error.status() != ExitStatus::Failed) throw;
      throw refusal(std::string("after BOLT, ") + error.what(),
                    "it passes without BOLT; change options under [bolt], or turn it off");
    }
    return hash_of_printed(place.log, subject.build);
  }

  Output run(Workplace& place) const {
    // The whole output is compared, so it is cut only afterwards.
    place.limits_log = false;
    const fs::path log_before = place.directory / "before";
    const Hash before = printed_by_original(log_before, place);
    if (printed_by_rewritten(place) == before) {
      place.summarize("the same output as before BOLT");
    } else if (printed_by_original(place.directory / "again", place) != before) {
      place.summarize("it passes; its output varies anyway");
    } else {
      throw refusal(fmt::format("after BOLT, workload {} prints something else", subject.workload.name),
                    fmt::format("compare {} with {}; change options under [bolt], or turn it off",
                                display_path(log_before), display_path(place.log)));
    }
    fs::remove(log_before);
    fs::remove(place.directory / "again");
    return {};
  }
};

class BoltStep : public PostLinkStep {
 public:
  bool is_enabled(const Plan& plan) const override { return plan.bolt.enabled; }
  bool needs_workloads() const override { return true; }

  void check_tools(const Plan& plan, const Toolchain& toolchain) const override {
    require_bolt(toolchain);
    if (plan.bolt.profile != BoltProfile::Instrument) return;
    require_bolt_runtime(toolchain);
    for (const collect::Workload& workload : plan.workloads) {
      if (!collect::account_for(workload.user)) continue;
      throw bad_input(
          fmt::format("BOLT's counters are written into the store, which {} cannot do", workload.user),
          R"(set profile = "samples" under [bolt])");
    }
  }

  void adjust_options(OptionSet& options) const override {
    options.linker_options.emplace_back("--emit-relocs");
    // Without it an unreachable block is empty, and llvm-bolt can crash on a jump to one that ends a
    // function.
    options.set(LlvmOption::parse("-trap-unreachable", "[bolt]"));
  }

  Strings stage_names(const Plan& plan) const override {
    const bool samples = plan.bolt.profile == BoltProfile::Samples;
    Strings names = samples ? for_each_workload(plan, "sample") : Strings{"bolt-instrument"};
    append(names,
           samples ? Strings(plan.workloads.size(), "perf2bolt") : for_each_workload(plan, "bolt-train"));
    names.emplace_back("bolt");
    append(names, for_each_workload(plan, "verify"));
    return names;
  }

  Build run(engine::Job& job, const Setup& setup, const Build& build, Report& report) const override {
    const PartialProfiles counts = collect_bolt_counts(job, setup, build);
    if (counts.parts.empty()) {
      throw refusal("the workloads left no counts for BOLT",
                    "programs must exit normally; for a server, set profile = \"samples\" under [bolt]");
    }
    const Reorder::Output reordered = job.run(Reorder{setup, build, counts});
    report.bolt = reordered.rewritten;
    for (const collect::Workload& workload : setup.plan.workloads)
      job.run(VerifyRewrite{{setup, workload, reordered.build}, build});
    return reordered.build;
  }

  Strings repeat(const Installation& installation, const fs::path& file) const override {
    const std::string build_id = inspect_binary(file)->build_id;
    for (const BoltedBinary& binary : installation.report.bolt.value()) {
      if (binary.linked_build_id != build_id) continue;
      const fs::path counts = installation.store.checked_object(binary.counts);
      installation.tools.reorder(
          file, counts, binary.options.value_or(first_format_options(installation.plan.bolt.options)));
      break;
    }
    return {};
  }
};

}  // namespace

const PostLinkStep& bolt_step() {
  static const BoltStep step;
  return step;
}

}  // namespace pgoloop::stages
