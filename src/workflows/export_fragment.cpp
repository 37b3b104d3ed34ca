#include "pgoloop/workflows/export_fragment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/profile/respell.hpp"
#include "pgoloop/stages/options.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::workflows {
namespace {

bool is_plain(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-./", std::string(1, c));
  });
}

using FragmentWriter = buildsys::Fragment (*)(const buildsys::FragmentRequest&);

FragmentWriter writer_for(const std::string& system_name) {
  Strings names;
  std::vector<FragmentWriter> writers;
  for (const auto& system : buildsys::all_systems()) {
    if (system->traits().fragment == nullptr) continue;
    names.push_back(system->traits().name);
    writers.push_back(system->traits().fragment);
  }
  return writers.at(index_of(system_name, names, "build system"));
}

OptionSet options_of(const store::Generation& generation, const profile::Profile& profile,
                     const Toolchain& toolchain) {
  Plan plan = config::plan_of(generation).value_or(Plan());
  // The release can then be sampled in its turn.
  plan.sampling.keep_frame_pointers = true;
  OptionSet options = stages::base_options(plan, ProfileUse{profile.file, profile.kind}, toolchain);
  stages::add_runtime(options, plan, toolchain);
  return options;
}

// What the generation's own build shows of how its build system spells things.
struct OwnBuild {
  std::vector<Strings> commands;
  // For a build in a copy: each source as the shim spelled it, and from the folder that the compiler ran in.
  std::map<std::string, std::string> local_spellings;
};

OwnBuild own_build_of(const store::Store& store, const store::Generation& generation) {
  OwnBuild build;
  const std::optional<StageId>& stage = generation.products.build_stage;
  if (!stage) return build;
  const fs::path copy = shim::TreeLayout{store.stage_directory(*stage)}.source();
  for (const store::CommandRow& command : commands_of(store, *stage)) {
    build.commands.push_back(command.argv);
    const fs::path directory = command.directory;
    if (!relative_inside(directory, copy)) continue;
    for (std::size_t i = 1; i < command.argv.size(); ++i) {
      const std::string& word = command.argv[i];
      if (command.argv[i - 1] == "-c")
        build.local_spellings[word] = (directory / word).lexically_normal().lexically_relative(directory);
    }
  }
  return build;
}

// A source's path as the build that includes the fragment will give it to the compiler.
std::string spelling_for(const buildsys::Fragment& fragment, const OwnBuild& build,
                         const std::string& spelled) {
  const profile::SourcePlace place = profile::place_of_source(spelled);
  if (fragment.profile_has_marks && !place.path.starts_with('/'))
    return (place.is_generated ? buildsys::build_mark : buildsys::source_mark) + place.path;
  if (fragment.compiles_in_source_folders && build.local_spellings.contains(spelled))
    return build.local_spellings.at(spelled);
  return place.path;
}

void refuse_to_overwrite(const fs::path& file) {
  const bool is_shared_name = file.filename() == "BUILD" || file.filename() == "meson.build";
  const std::string head = read_head(file, 40);
  if (is_shared_name && !head.empty() && !head.starts_with("# Written by 'pgoloop") &&
      !head.starts_with("exports_files(glob([\"*\"]))")) {
    throw bad_input(display_path(file) + " exists, and pgoloop did not write it",
                    "export into a folder of its own, such as pgo/app");
  }
}

}  // namespace

ExportedFragment export_fragment(const Workspace& workspace, const FragmentExport& request) {
  const fs::path& project = workspace.project;
  const fs::path directory = (project / request.directory / "").lexically_normal().parent_path();
  const fs::path inside = relative_inside(directory, project).value_or("");
  const std::string name = request.name.value_or(directory.filename());
  if (!is_plain(inside) || inside == "." || !is_plain(name) || contains(name, "/")) {
    throw bad_input(
        fmt::format("cannot write a fragment named '{}' into '{}'", printable(name),
                    printable(request.directory.string())),
        "give a folder in the project, such as pgo/app, with only letters, digits, '_', '-' and '.'");
  }
  const Toolchain toolchain = project_toolchain(project);
  const store::Store store(workspace.store, store::Purpose::Read);
  const store::Generation generation = load_generation(store, request.generation);
  const TemporaryDirectory scratch;
  profile::Profile profile = profile_of(workspace, generation);
  const OwnBuild build = own_build_of(store, generation);
  const buildsys::Fragment fragment = writer_for(request.system)(
      {.name = name,
       .directory = inside,
       .options = options_of(generation, profile, toolchain),
       .commands = build.commands,
       .has_shared_libraries = std::ranges::count(generation.products.report.outputs,
                                                  BinaryKind::SharedLibrary, &Binary::kind) > 0,
       .project = project,
       .settings = config::load_config(project).plan.build,
       .toolchain = toolchain});

  if (!is_sampled(profile.kind)) {
    const auto respell = [&](const std::string& spelled) { return spelling_for(fragment, build, spelled); };
    const fs::path text = scratch.path() / "respelled";
    respell_sources(toolchain, profile, respell, text);
    profile.file = fragment.profile_has_marks ? text : profile::admit(toolchain, text, scratch.path()).file;
  }
  for (const auto& [file, text] : fragment.files) refuse_to_overwrite(directory / file);
  fs::create_directories(directory);
  ExportedFragment exported{{directory / fragment.profile_file}, fragment.usage};
  if (generation.products.report.bolt)
    exported.usage += "; a fragment has no BOLT step, so that gain is left out";
  if (generation.products.report.replay)
    exported.usage += "; a fragment replays no inline decisions, so a fix that rests on them is left out";
  replace_with_copy(exported.files.front(), profile.file);
  for (const auto& [file, text] : fragment.files) {
    replace_file(directory / file, text);
    exported.files.push_back(directory / file);
  }
  return exported;
}

}  // namespace pgoloop::workflows
