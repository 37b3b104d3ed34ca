#include "pgoloop/driver/export_fragment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/buildsys/fragment.hpp"
#include "pgoloop/driver/profile_source.hpp"
#include "pgoloop/profile/respell.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/option_check.hpp"

namespace pgoloop::driver {
namespace {

bool is_plain(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-./", std::string(1, c));
  });
}

OptionSet options_of(const store::Generation& generation, const profile::Profile& profile,
                     const Toolchain& toolchain) {
  OptionSet options{.profile = ProfileUse{profile.file, profile.kind}};
  options.lto =
      static_cast<Lto>(index_of(generation.origin.options.value("lto", "thin"), lto_names, "kind of LTO"));
  options.anchors = anchors_for(profile.kind);
  // So that the release can be sampled in its turn.
  options.frame_pointers = is_sampled(profile.kind);
  for (const std::string& option : generation.origin.options.value("llvm", Strings()))
    options.set(LlvmOption::parse(option, "the generation"));
  const std::string order = generation.origin.options.value(Json::json_pointer("/layout/function_order"), "");
  if (!order.empty()) options.linker_options.push_back("--call-graph-profile-sort=" + order);
  adopt_driver_options(toolchain, options);
  return options;
}

// What the generation's own build shows of how its build system spells things.
struct Spellings {
  std::string bazel_staged_in;
  std::map<std::string, std::string> from_working_directory;
};

Spellings spellings_in(const store::Store& store, const store::Generation& generation) {
  Spellings found;
  if (!generation.products.build_stage) return found;
  const fs::path copy = store.stage_directory(*generation.products.build_stage) / "source";
  for (const store::CommandRow& command : commands_of(store, *generation.products.build_stage)) {
    for (std::size_t i = 1; i < command.argv.size(); ++i) {
      const std::string& word = command.argv[i];
      if (word.starts_with("-fauto-profile="))
        found.bazel_staged_in = fs::path(word.substr(word.find('=') + 1)).parent_path();
      if (command.argv[i - 1] == "-c" && relative_inside(command.directory, copy))
        found.from_working_directory[word] =
            (fs::path(command.directory) / word).lexically_normal().lexically_relative(command.directory);
    }
  }
  return found;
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

ExportedFragment export_fragment(const fs::path& project, const fs::path& store_root,
                                 const FragmentExport& request) {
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
  const store::Store store(store_root, store::IfMissing::Fail);
  const store::Generation generation = load_generation(store, resolve_generation(store, request.generation));
  const TemporaryDirectory scratch;
  profile::Profile profile =
      open_profile(std::to_string(number(generation.id)), store_root, toolchain, scratch.path());
  const Spellings spellings = spellings_in(store, generation);
  const buildsys::Fragment fragment = buildsys::make_fragment(
      {request.system, name, inside, options_of(generation, profile, toolchain), spellings.bazel_staged_in});

  if (!is_sampled(profile.kind)) {
    const auto respell = [&](const std::string& spelled) {
      const profile::SourcePlace place = profile::place_of_source(spelled);
      if (fragment.profile_has_marks && !place.path.starts_with('/'))
        return (place.is_generated ? buildsys::build_mark : buildsys::source_mark) + place.path;
      const auto own = spellings.from_working_directory.find(spelled);
      return request.system == "make" && own != spellings.from_working_directory.end() ? own->second
                                                                                       : place.path;
    };
    const fs::path text = scratch.path() / "respelled";
    respell_sources(toolchain, profile, respell, text);
    profile.file = fragment.profile_has_marks ? text : profile::admit(toolchain, text, scratch.path()).file;
  }
  for (const auto& [file, text] : fragment.files) refuse_to_overwrite(directory / file);
  fs::create_directories(directory);
  ExportedFragment exported{{directory / fragment.profile_file}, fragment.usage};
  if (generation.products.report.contains("bolt"))
    exported.usage += "; a fragment has no BOLT step, so that gain is left out";
  replace_with_copy(exported.files.front(), profile.file);
  for (const auto& [file, text] : fragment.files)
    replace_file(exported.files.emplace_back(directory / file), text);
  return exported;
}

}  // namespace pgoloop::driver
