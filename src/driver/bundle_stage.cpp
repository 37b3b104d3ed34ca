#include <fmt/core.h>

#include "pgoloop/collect/counters.hpp"
#include "pgoloop/collect/script.hpp"
#include "pgoloop/support/archive.hpp"
#include "remote_training.hpp"

namespace pgoloop::driver {
namespace {

void copy_into(const fs::path& file, const fs::path& place) {
  fs::create_directories(place.parent_path());
  fs::copy_file(file, place, fs::copy_options::skip_existing);
}

void link_at(const fs::path& place, const fs::path& target) {
  fs::create_directories(place.parent_path());
  if (!fs::exists(place)) fs::create_symlink(target.lexically_relative(place.parent_path()), place);
}

// "\tlibx.so.1 => /opt/x/libx.so.1 (0x7f...)". The system's own are left to the other machine.
std::map<std::string, fs::path> private_libraries(const fs::path& binary) {
  std::map<std::string, fs::path> libraries;
  for (const std::string& line : split(capture({"ldd", binary}).output, '\n')) {
    const std::size_t arrow = line.find(" => /");
    if (arrow == std::string::npos) continue;
    const std::string path = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
    if (!path.starts_with("/lib") && !path.starts_with("/usr/lib"))
      libraries[std::string(trim(line.substr(0, arrow)))] = fs::canonical(path);
  }
  return libraries;
}

std::set<fs::path> add_programs(const Build& build, const fs::path& bundle) {
  std::set<fs::path> files;
  std::set<fs::path> library_directories;
  for (const BuiltBinary& binary : build.binaries) {
    files.insert(binary.path);
    for (const auto& [name, library] : private_libraries(build.directory / binary.path)) {
      const auto built = relative_inside(library, build.directory);
      if (built) files.insert(*built);
      // A run path may be absolute, so each library is also where LD_LIBRARY_PATH finds it.
      built ? link_at(bundle / "lib" / name, bundle / "build" / *built)
            : copy_into(library, bundle / "lib" / name);
      library_directories.emplace("lib");
    }
  }
  for (const fs::path& file : files) copy_into(build.directory / file, bundle / "build" / file);
  for (const auto& [link, target] : buildsys::links_to(build.directory, files))
    link_at(bundle / "build" / link, bundle / "build" / target);
  return library_directories;
}

void add_inputs(const Loop& loop, const fs::path& bundle) {
  fs::create_directory(bundle / "project");
  for (const collect::Workload& workload : loop.config.workloads) {
    for (const fs::path& input : declared_inputs(workload, loop.project())) {
      if (input.is_absolute() || !relative_inside(loop.project() / input, loop.project()))
        throw bad_input(
            fmt::format("{}: the input {} is outside the project, so a bundle has no place for it",
                        workload.origin, input.string()),
            "move it in, or link to it");
      copy_into(loop.project() / input, bundle / "project" / input);
      if (builds_in_copy(loop.config.build)) link_at(bundle / "build" / input, bundle / "project" / input);
    }
  }
}

}  // namespace

std::string bundle_id(const Loop& loop) {
  Json parts = Json::array();
  for (const BuiltBinary& binary : loop.build->binaries) parts.push_back(binary.build_id);
  for (const collect::Workload& workload : loop.config.workloads)
    parts.push_back(Json::array({workload.server, workload.command}));
  return hash_bytes(to_text(parts)).hex;
}

void bundle_stage(Loop& loop, config::StageKind kind, int round) {
  const auto work = [&](const StagePlace& place) {
    const std::optional<std::string>& file = loop.request.bundle;
    const Json report = {{"file", file ? Json(fs::absolute(*file)) : Json()},
                         {"round", round},
                         {"build_dir", loop.build->directory}};
    store::StageOutput output{
        {{"summary", file.value_or("not asked for")}, {"report", {{"bundle", report}}}}};
    if (!file) return output;

    const TemporaryDirectory bundle(place.directory);
    const collect::SamplingSettings& sampling = loop.settings().sampling;
    const collect::ScriptPlan plan{
        bundle_id(loop),
        round,
        loop.config.workloads,
        kind == config::StageKind::Train
            ? collect::counter_pattern(loop.toolchain, loop.build->options.counters)
            : "",
        {"--rate", fmt::format("{}", sampling.rate.value_or(default_bundle_rate)), "--depth",
         std::to_string(sampling.depth)},
        add_programs(*loop.build, bundle.path())};
    add_inputs(loop, bundle.path());
    write_file(bundle.path() / "train.sh", training_script(plan));
    fs::permissions(bundle.path() / "train.sh", fs::perms(0755));
    fs::permissions(bundle.path(), fs::perms(0755));
    pack_directory(bundle.path(), *file);
    // Or it would count as a new source file, and the results would cost a rebuild.
    if (const auto inside = relative_inside(fs::absolute(*file).lexically_normal(), loop.project()))
      add_byproducts(loop.store(),
                     {{*inside, {true, fs::last_write_time(*file).time_since_epoch().count()}}});
    return output;
  };
  loop.job.stage({.kind = "bundle",
                  .name = "bundle",
                  .inputs = bundle_id(loop),
                  .still_valid = [](const store::FinishedStage&) { return false; },
                  .work = work});
}

}  // namespace pgoloop::driver
