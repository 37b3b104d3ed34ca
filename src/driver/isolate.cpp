#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/driver/comparison.hpp"
#include "pgoloop/support/process.hpp"
#include "replay_plan.hpp"
#include "sources.hpp"

namespace pgoloop::driver {
namespace {

// The project if it is still as the generation saw it, else the generation's commit.
fs::path source_for(const Subject& subject, const SourceHashes& sources, const fs::path& project,
                    const fs::path& scratch) {
  const auto is_current = [&](const std::string& root) {
    return std::ranges::all_of(sources,
                               [&](const auto& file) { return is_as_built(sources, root, file.first); });
  };
  if (is_current(project)) return project;
  const store::GenerationOrigin& origin = subject.generation->origin;
  const fs::path copy = scratch / fmt::format("source-{}", number(subject.generation->id));
  fs::create_directory(copy);
  if (origin.source_revision)
    capture({.argv = {"sh", "-c", R"(git archive --end-of-options "$0" | tar -x -C "$1")",
                      *origin.source_revision, copy},
             .directory = project});
  for (const auto& [file, hash] : sources) {
    // Such as a file that git ignores.
    if (is_as_built(sources, copy, file) || !is_as_built(sources, project, file)) continue;
    fs::create_directories((copy / file).parent_path());
    fs::copy_file(project / file, copy / file, fs::copy_options::overwrite_existing);
  }
  if (!is_current(copy)) {
    throw bad_input(
        fmt::format("--isolate cannot get the source of {} back: it is neither the project's nor a commit's",
                    subject.name),
        "commit before making a generation, and fetch that commit here");
  }
  std::error_code absent_or_there;
  fs::copy_file(project / config::file_name, copy / config::file_name, absent_or_there);
  return copy;
}

std::string blame(bool source, bool profile) {
  return source && profile ? "both" : source ? "source" : profile ? "profile" : "neither";
}

}  // namespace

Json Comparer::isolate(const Subject& a, const Subject& b, bool with_speed) {
  for (const Subject* subject : {&a, &b}) {
    if (!subject->generation || !subject->profile || !subject->generation->products.build_stage)
      throw bad_input(fmt::format("--isolate needs a build and a profile, but {} lacks one", subject->name),
                      "drop --isolate");
  }
  const std::array<SourceHashes, 2> sources = {sources_of(store(), *a.generation),
                                               sources_of(store(), *b.generation)};
  const bool source_changed = !changed_sources(sources[0], sources[1]).empty();
  const bool profile_changed = a.profile->file != b.profile->file;
  if (!source_changed || !profile_changed)
    return {{"blame", blame(source_changed, profile_changed)},
            {"by", "inputs"},
            {"source", nullptr},
            {"profile", nullptr}};

  const std::array<fs::path, 2> trees = {source_for(a, sources[0], project_, scratch_.path()),
                                         source_for(b, sources[1], project_, scratch_.path())};
  const auto crossed = [&](const Subject& source, const fs::path& tree, const Subject& profile) {
    RunRequest request{
        .overrides = overrides_, .profile = profile.profile->file, .standing = store::Standing::Aside};
    // The profile is meant to be stale.
    request.overrides.assignments.emplace_back("check.max_stale=1");
    append(request.overrides.assignments, assignments_for(source.generation->origin.options, {"build"}));
    inherit(*source.generation, request);
    const RunResult result = run_loop(tree, store_root_, request, observer_);
    if (result.error) throw Error(*result.error);
    return generation(std::to_string(number(result.generation->id)));
  };
  // Both are built before either is timed.
  const std::array<Subject, 2> halves = {crossed(b, trees[1], a), crossed(a, trees[0], b)};
  Json result = {{"blame", nullptr}, {"by", with_speed ? "speed" : "size"}};
  std::array<bool, 2> matters = {};
  for (const int half : {0, 1}) {
    const Subject& changed = halves.at(half);
    const Json measured = with_speed ? speed(a, changed) : Json();
    const double growth = static_cast<double>(code_bytes(*changed.generation)) /
                              static_cast<double>(code_bytes(*a.generation)) -
                          1;
    matters.at(half) = with_speed ? measured.at("verdict") != "unclear" : std::abs(growth) >= 0.01;
    result[half == 0 ? "source" : "profile"] = {
        {"generation", changed.generation->id}, {"speed", measured}, {"growth", growth}};
  }
  result["blame"] = blame(matters[0], matters[1]);
  return result;
}

}  // namespace pgoloop::driver
