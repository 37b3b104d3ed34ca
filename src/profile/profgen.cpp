#include <fmt/core.h>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::profile {
namespace {

Profile run_profgen(const Toolchain& toolchain, const fs::path& binary, const Strings& arguments,
                    const fs::path& output, const fs::path& given_log) {
  const fs::path log = given_log.empty() ? fs::path(output.string() + ".log") : given_log;
  Strings argv = {toolchain.tool("llvm-profgen"), "--binary", binary, "--output", output};
  append(argv, arguments);
  append_to_log(log, "$ " + shell_join(argv));
  const ProcessExit exit =
      run({.argv = argv, .environment = {{"LLVM_DISABLE_SYMBOLIZATION", "1"}}, .log = log});
  if (!exit.ok()) {
    throw failure(
        fmt::format("llvm-profgen {} on {}\n{}", exit.describe(), display_path(binary), log_excerpt(log)),
        "check profgen_options under [sampling], and that the binary is not stripped");
  }
  return identify(output);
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
  TraceSplitter splitter(binaries, split.path(), options.stacks);
  for (const fs::path& trace : traces) splitter.add(trace, options.if_truncated);
  GeneratedProfiles result{splitter.survey()};
  require_samples(result.survey, binaries);
  for (const std::string& other : result.survey.other_builds)
    result.notes.push_back("left out the samples of another build: " + other);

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
    // A context that is cold here may be hot once all profiles are merged.
    Strings arguments = {"--perfscript", splitter.trace_of(i), "--csspgo-preinliner=0",
                         "--csprof-merge-cold-context=0", "--gen-cs-nested-profile=0"};
    append(arguments, options.profgen_options);
    const Profile profile =
        run_profgen(toolchain, binaries[i].file, arguments, scratch / fmt::format("{}.prof", i), options.log);
    fs::remove(splitter.trace_of(i));
    if (summarize(profile, 0).total > 0) {
      result.profiles.push_back({i, profile});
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
  return run_profgen(toolchain, binary, arguments, output, {});
}

}  // namespace pgoloop::profile
