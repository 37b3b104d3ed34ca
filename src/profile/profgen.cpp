#include "pgoloop/profile/profgen.hpp"

#include <fmt/core.h>

#include <csignal>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/process.hpp"
#include "shards.hpp"

namespace pgoloop::profile {
namespace {

class ProfgenRun {
 public:
  ProfgenRun(const Toolchain& toolchain, const fs::path& binary, const Strings& arguments, fs::path output,
             cluster::Pool* nodes = nullptr)
      : binary_(binary),
        output_(std::move(output)),
        log_(output_.string() + ".log"),
        errand_(nodes, [this, tool = toolchain.tool("llvm-profgen"), arguments] {
          return next_try(tool, arguments);
        }) {}

  // False if it still runs.
  bool wait_for(std::optional<double> seconds, const Tick& tick = {}) {
    const std::optional<ProcessExit> exit = errand_.wait_for(seconds, tick);
    if (exit && !errand_.node().empty()) append_to_log(log_, "that ran on " + errand_.node());
    if (exit && exit->ok()) fs::rename(output_of_try(), output_);
    if (!exit || exit->ok()) return exit.has_value();
    throw failure(
        fmt::format("llvm-profgen {} on {}\n{}", exit->describe(), display_path(binary_), log_excerpt(log_)),
        exit->signal == SIGKILL
            ? "if memory ran out, lower max_contexts under [sampling], or max_memory under [build]"
            : "check profgen_options under [sampling], and that the binary is not stripped");
  }

  const fs::path& log() const { return log_; }

 private:
  fs::path output_of_try() const { return fmt::format("{}.{}", output_.string(), tries_); }

  cluster::Task next_try(const fs::path& tool, const Strings& arguments) {
    ++tries_;
    Strings argv = {tool, "--binary", binary_, "--output", output_of_try()};
    append(argv, arguments);
    append_to_log(log_, "$ " + shell_join(argv));
    return {.argv = argv, .variables = {{"LLVM_DISABLE_SYMBOLIZATION", "1"}}, .log = log_};
  }

  fs::path binary_;
  fs::path output_;
  fs::path log_;
  int tries_ = 0;
  cluster::Errand errand_;
};

fs::path profile_of(const Shard& shard) {
  return fs::path(shard.script).replace_extension("prof");
}

Strings arguments_for(const Shard& shard, const ProfgenOptions& options) {
  // A context that is cold here may be hot once all profiles are merged.
  Strings arguments = {"--perfscript", shard.script, "--csspgo-preinliner=0", "--csprof-merge-cold-context=0",
                       "--gen-cs-nested-profile=0"};
  append(arguments, options.profgen_options);
  return arguments;
}

void run_shards(const Toolchain& toolchain, const std::vector<ProfiledBinary>& binaries,
                const std::vector<Shard>& shards, const ProfgenOptions& options) {
  constexpr double seconds_between_looks = 0.05;
  std::map<const Shard*, ProfgenRun> running;
  std::uint64_t memory_in_use = 0;
  const auto has_room_for = [&](const Shard& shard) {
    return running.empty() || (std::ssize(running) < options.room.jobs &&
                               memory_in_use + shard.memory_bytes <= options.room.memory_bytes);
  };
  auto next = shards.begin();
  for (std::size_t done = 0; done < shards.size();) {
    for (; next != shards.end() && has_room_for(*next); ++next) {
      running.try_emplace(&*next, toolchain, binaries[next->binary].file, arguments_for(*next, options),
                          profile_of(*next), options.room.nodes);
      memory_in_use += next->memory_bytes;
    }
    options.progress(fmt::format("llvm-profgen: {} of {} done", done, counted(shards.size(), "shard")));
    for (auto& [shard, run] : running) {
      if (!run.wait_for(seconds_between_looks / static_cast<double>(running.size()))) continue;
      if (!options.log.empty()) append_to_log(options.log, read_file(run.log()));
      fs::remove(shard->script);
      memory_in_use -= shard->memory_bytes;
      ++done;
      running.erase(running.find(shard));
      break;
    }
  }
}

// Nothing if no shard of the binary has counts.
std::optional<Profile> joined_profile(const Toolchain& toolchain, std::size_t binary,
                                      const std::vector<Shard>& shards, const fs::path& output) {
  const ParseOnce parse_once;
  std::vector<WeightedProfile> parts;
  for (const Shard& shard : shards) {
    if (shard.binary != binary) continue;
    const Profile part = identify(profile_of(shard));
    if (summarize(part, 0).total > 0) parts.push_back({part});
  }
  if (parts.empty()) return std::nullopt;
  if (parts.size() > 1) return merge(toolchain, parts, output, IfChecksumsDiffer::KeepFirst);
  fs::rename(parts.front().profile.file, output);
  return Profile{output, parts.front().profile.kind};
}

void require_samples(const TraceSurvey& survey, const std::vector<ProfiledBinary>& binaries) {
  if (survey.samples == 0) {
    throw refusal("the recording has no branch samples, so the profile would be empty",
                  "record for longer or at a higher rate; perf needs -b, and 'perf script' needs -F "
                  "pid,ip,dso,brstack");
  }
  if (survey.samples_in_binaries > 0) return;
  Strings wanted;
  for (const ProfiledBinary& binary : binaries)
    wanted.push_back(fmt::format("{} (build id {})", display_path(binary.file), binary.build_id));
  if (!survey.other_builds.empty()) {
    throw bad_input(fmt::format("the samples are from another build\n  recorded  {}\n  given     {}",
                                *survey.other_builds.begin(), join(wanted, "\n            ")),
                    "give the very binary that ran, or record this one");
  }
  throw bad_input(
      fmt::format("none of the {} is in {}", counted(survey.samples, "sample"), join(wanted, " or ")),
      "give the binary that was recorded; text from 'perf script' needs --show-mmap-events");
}

}  // namespace

void check_profgen_options(const Toolchain& toolchain, const Strings& options) {
  if (options.empty()) return;
  Strings argv = {toolchain.tool("llvm-profgen")};
  append(argv, options);
  // With nothing to work on it always fails, but complains of these first.
  for (const std::string& line : split(capture(argv).output, '\n')) {
    if (contains(line, "must be specified") || !(contains(line, "argument") || contains(line, "option:")))
      continue;
    throw bad_input("[sampling] profgen_options: " + printable(line),
                    "'llvm-profgen --help-hidden' lists its options");
  }
}

GeneratedProfiles generate_profiles(const Toolchain& toolchain, const std::vector<fs::path>& traces,
                                    const std::vector<ProfiledBinary>& binaries,
                                    const ProfgenOptions& options, const fs::path& scratch) {
  const TemporaryDirectory split(scratch);
  const Shards shards = write_shards(traces, binaries, options, split.path());
  GeneratedProfiles result{shards.survey};
  require_samples(result.survey, binaries);
  for (const std::string& other : result.survey.other_builds)
    result.notes.push_back("left out the samples of another build: " + other);
  run_shards(toolchain, binaries, shards.all, options);

  Strings unusable;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    const BinarySamples& counted_here = result.survey.binaries[i];
    if (counted_here.samples == 0) continue;
    const std::string name = display_path(binaries[i].file);
    if (!binaries[i].has_line_tables) {
      unusable.push_back(name + " has no debug information, so its samples cannot be used");
      continue;
    }
    if (counted_here.matched_by_name) {
      result.notes.push_back(fmt::format(
          "the trace has no build id for {}, so it was matched by name and may be another build", name));
    }
    if (options.stacks == Stacks::Use && binaries[i].has_probes &&
        2 * counted_here.with_callers < counted_here.samples) {
      result.notes.push_back(fmt::format(
          "only {} of the {} in {} have a call stack that leads anywhere, so calling contexts are lost; "
          "build with "
          "frame pointers, record with 'perf record --call-graph fp', and give the perf.data itself",
          counted_here.with_callers, counted(counted_here.samples, "sample"), name));
    }
    if (const auto profile = joined_profile(toolchain, i, shards.all, scratch / fmt::format("{}.prof", i))) {
      result.profiles.push_back({i, *profile});
    } else {
      unusable.push_back(
          fmt::format("the {} in {} gave no counts", counted(counted_here.samples, "sample"), name));
    }
  }
  if (result.profiles.empty()) {
    throw refusal("the profile is empty: " + join(unusable, "; "),
                  "sample for longer, and a binary that was built with -g and not stripped");
  }
  append(result.notes, unusable);
  return result;
}

Profile preinline(const Toolchain& toolchain, const Profile& flat, const fs::path& binary,
                  const PreinlineOptions& options, const fs::path& output) {
  Strings arguments = {"--llvm-sample-profile",
                       flat.file,
                       "--csspgo-preinliner=1",
                       fmt::format("--gen-cs-nested-profile={:d}", options.layout == ContextLayout::Nested),
                       fmt::format("--generate-merged-base-profiles={:d}", options.duplicate_contexts),
                       fmt::format("--use-context-cost-for-preinliner={:d}", options.sizes_from_binary)};
  append(arguments, options.profgen_options);
  ProfgenRun(toolchain, binary, arguments, output).wait_for({}, options.tick);
  return identify(output);
}

}  // namespace pgoloop::profile
