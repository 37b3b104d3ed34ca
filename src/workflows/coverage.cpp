#include "pgoloop/workflows/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/profile/profgen.hpp"
#include "pgoloop/stages/programs.hpp"
#include "pgoloop/stages/uploads.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::workflows {
namespace {

using coverage::CodeMap;
using coverage::Heat;

// Beyond this share, the other side is probably another program.
constexpr double most_unknown = 0.9;

CodeMap code_of(const store::Store& store, const store::Generation& generation,
                const profile::Profile& profile) {
  const std::optional<StageId>& stage = generation.products.build_stage;
  return stage ? coverage::read_code({store.stage_directory(*stage)}, profile) : CodeMap();
}

// As it was linked, where the store has that, since BOLT moves code to other sections and strip takes the
// symbols.
Build linked_build(const store::Store& store, const store::Generation& generation) {
  const store::GenerationProducts& products = generation.products;
  Build build{.directory = *products.build_directory, .binaries = products.report.outputs};
  const std::optional<Plan> plan = config::plan_of(generation);
  const shim::TreeLayout tree{store.stage_directory(products.build_stage.value_or(StageId()))};
  if (plan && fs::exists(tree.commands()))
    build.directory = buildsys::system_named(plan->build.system)->build_directory(tree);
  return build;
}

std::vector<coverage::Program> programs_of(const Build& build, const Report& report, const Strings& patterns,
                                           const CodeMap& code) {
  const stages::Programs chosen(patterns, build);
  chosen.require_outputs();
  const Strings left_out = patterns.empty() ? report.left_out_of_training.value_or(Strings()) : Strings();
  std::vector<coverage::Program> programs;
  for (const Binary& output : without_copies(build.binaries)) {
    if (chosen.is_named(output) && std::ranges::count(left_out, output.path.string()) == 0)
      programs.push_back(read_program(build.directory, output.path, code));
  }
  return programs;
}

// The work that a training is held against.
class OtherWork {
 public:
  OtherWork(const Workspace& workspace, const store::Store& store, const CodeMap& code)
      : workspace_(workspace), store_(store), code_(code) {}

  Heat named(const std::string& name) const {
    if (name == "uploads" && !fs::is_regular_file(name) && !find_generation(store_, name))
      return of_uploads();
    const FileOrGeneration source = file_or_generation(workspace_, name, "file");
    if (const auto* generation = std::get_if<store::Generation>(&source)) {
      const profile::Profile profile = profile_of(workspace_, *generation);
      return generation->products.build_stage ? heat_of(profile, code_of(store_, *generation, profile))
                                              : of_profile(profile);
    }
    const auto& file = std::get<fs::path>(source);
    require_input_file(file, "the file", UINTMAX_MAX);
    if (profile::is_perf_data(file)) {
      profile::convert_perf_data(file, scratch_.path() / "trace");
      return of_traces({scratch_.path() / "trace"}, profile::sampled_build_ids(scratch_.path() / "trace"));
    }
    if (profile::is_trace(file)) return of_traces({file}, profile::sampled_build_ids(file));
    return of_profile(profile::admit(project_toolchain(workspace_.project), file, scratch_.path()));
  }

 private:
  // The trained build's probes may be the profile's too, but its counts are not.
  Heat of_profile(const profile::Profile& profile) const {
    return is_sampled(profile.kind) ? heat_of(profile, code_) : heat_of(profile, CodeMap());
  }

  Heat of_traces(const std::vector<fs::path>& traces, const Strings& build_ids) const {
    Heat heat;
    for (const store::KnownBinary& known : stages::sampled_binaries(store_, build_ids)) {
      const profile::ProfiledBinary binary = profile::open_binary(known.file);
      if (!binary.has_line_tables) {
        heat.add(coverage::heat_by_symbol(traces, binary));
        continue;
      }
      const TemporaryDirectory scratch(scratch_.path());
      const profile::GeneratedProfiles generated =
          profile::generate_profiles(project_toolchain(workspace_.project), traces, {binary},
                                     {.stacks = profile::Stacks::Ignore}, scratch.path());
      heat.add(of_profile(generated.profiles.front().profile));
    }
    return heat;
  }

  Heat of_uploads() const {
    Heat heat;
    for (const Hash& digested : stages::digested_uploads(store_))
      heat.add(of_profile(profile::identify(store_.checked_object(digested))));
    std::vector<fs::path> traces;
    Strings build_ids;
    for (const store::Upload& upload : pending_uploads(store_)) {
      traces.push_back(store_.checked_object(upload.trace));
      append(build_ids, upload.build_ids);
    }
    if (!traces.empty()) heat.add(of_traces(traces, build_ids));
    return heat;
  }

  const Workspace& workspace_;
  const store::Store& store_;
  const CodeMap& code_;
  TemporaryDirectory scratch_;
};

coverage::Against hold_against(const std::string& name, const Heat& there, const Heat& here,
                               const CodeMap& code, Strings& notes) {
  if (there.total() == 0) {
    throw bad_input(fmt::format("{} has no samples or counts in this project's programs", printable(name)),
                    "record a program from this store while it is busy, with 'pgoloop record'");
  }
  coverage::Against against{name, find_gaps(here, code, there)};
  if (against.gaps.unknown > most_unknown) {
    throw bad_input(fmt::format("{} of {} is in functions that this build does not have",
                                percent(against.gaps.unknown), printable(name)),
                    "give samples or a profile of the same program");
  }
  const bool has_lines = std::ranges::any_of(
      there.functions, [](const auto& function) { return !function.second.lines.empty(); });
  if (there.is_by_symbol) {
    notes.emplace_back(
        "the sampled binary has no line tables, so only the functions that training never entered are "
        "found; build it with -gline-tables-only to find the paths within the others");
  } else if (!has_lines) {
    notes.push_back(
        fmt::format("the lines of {} are not known, so only whole functions are compared", printable(name)));
  }
  return against;
}

}  // namespace

coverage::Report coverage_of(const Workspace& workspace, const store::Store& store,
                             const store::Generation& generation, const CoverageRequest& request) {
  const profile::Profile profile = profile_of(workspace, generation);
  const auto id = number(generation.id);
  if (!generation.products.build_directory) {
    throw bad_input(
        fmt::format("generation {} has a profile, but no build to hold it to", id),
        fmt::format("make one with 'pgoloop run --profile {0}', or see 'pgoloop profile show {0}'", id));
  }
  const CodeMap code = code_of(store, generation, profile);
  const Heat here = heat_of(profile, code);
  std::set<std::string> reached;
  for (const auto& [key, function] : here.functions) {
    if (function.total() > 0) reached.insert(key.name);
  }
  const std::vector<coverage::Program> programs =
      programs_of(linked_build(store, generation), generation.products.report, request.programs, code);
  coverage::Report report{.survey = survey(programs, code, reached, request.paths)};
  if (report.survey.functions.empty() && !request.paths.empty()) {
    throw bad_input(fmt::format("no function is in {}", printable(join(request.paths, " or "))),
                    "'pgoloop coverage' lists the folders and files");
  }
  if (code.functions.empty())
    report.notes.emplace_back("the build's objects are not in this store, so no file is known");
  if (is_sampled(profile.kind))
    report.notes.emplace_back(
        "the profile is sampled, so a function that ran only briefly may count as missed");
  if (request.against) {
    const Heat there = OtherWork(workspace, store, code).named(*request.against);
    report.against = hold_against(*request.against, there, here, code, report.notes);
  }
  return report;
}

}  // namespace pgoloop::workflows
