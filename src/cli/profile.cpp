// profile import, export and merge.
#include <fmt/core.h>

#include <charconv>

#include "outcome.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/workflows/export_fragment.hpp"
#include "pgoloop/workflows/import_profile.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::cli {
namespace {

struct Destination {
  std::string file;
  bool as_text = false;

  void declare(Command& command) {
    command.required("-o,--output", file, "The file to write");
    command.flag("--text", as_text, "Write the text form, which other LLVM versions read too");
  }

  Outcome write(const Toolchain& toolchain, const profile::Profile& profile, const fs::path& scratch) const {
    require_output_file(file);
    if (as_text) write_text(toolchain, profile, scratch / "text");
    replace_with_copy(file, as_text ? scratch / "text" : profile.file);
    return {{{"file", fs::absolute(file)}, {"kind", name_of(profile.kind)}},
            fs::is_regular_file(fs::symlink_status(file))
                ? fmt::format("Wrote {} ({}).\n", file, name_of(profile.kind))
                : ""};
  }
};

void add_import(Command& parent) {
  struct Arguments {
    std::string file;
    Strings binaries;
    bool ignore_stacks = false;
    std::optional<std::string> label;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = parent.subcommand("import", "Store a profile as a generation of its own",
                                      "pgoloop profile import app.profdata --label nightly");
  command.required("FILE", arguments->file, "An LLVM profile or, with --binary, perf.data or a trace");
  command.option("--binary", "FILE", arguments->binaries,
                 "A program or library that was sampled; may be repeated");
  command.flag("--ignore-stacks", arguments->ignore_stacks,
               "For binaries that were built without frame pointers");
  command.option("--label", "NAME", arguments->label, "Name the generation");
  command.on_run([arguments](const Globals& globals) {
    if (!arguments->binaries.empty()) {
      const workflows::SampleImport request = {arguments->file,
                                               {arguments->binaries.begin(), arguments->binaries.end()},
                                               arguments->ignore_stacks,
                                               arguments->label};
      return outcome_of(import_samples(globals, request, report::Progress()), globals);
    }
    if (arguments->ignore_stacks)
      throw bad_input("--ignore-stacks is for branch samples", "add --binary, or drop it");
    return outcome_of(
        workflows::import_profile(globals, arguments->file, arguments->label, report::Progress()), globals);
  });
}

Outcome export_for_build(const workflows::FragmentExport& request, const Globals& globals) {
  const workflows::ExportedFragment exported = export_fragment(globals, request);
  Strings names;
  for (const fs::path& file : exported.files) names.push_back(display_path(file));
  return {{{"files", exported.files}, {"usage", exported.usage}},
          fmt::format("Wrote {}.\nCommit them, and {}.\n", join(names, ", "), exported.usage)};
}

void add_export(Command& parent) {
  struct Arguments {
    std::string source = "latest";
    bool flat = false;
    std::optional<std::string> system;
    std::optional<std::string> name;
    Destination destination;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = parent.subcommand("export", "Write a generation's profile to a file",
                                      "pgoloop profile export release -o app.profdata\npgoloop profile "
                                      "export release --for bazel -o pgo/app");
  command.positional("GEN", arguments->source, generation_help);
  command.flag("--flat", arguments->flat,
               "The sample profile from before the preinliner, which can be merged");
  command.option("--for", "SYSTEM", arguments->system,
                 "bazel, cmake, meson or make: -o is a folder, which also gets a build fragment");
  command.option("--name", "NAME", arguments->name,
                 "Of the fragment and its Bazel config (default: the folder's)");
  arguments->destination.declare(command);
  command.on_run([arguments](const Globals& globals) {
    const bool has_file_flags = arguments->flat || arguments->destination.as_text;
    if (arguments->system ? has_file_flags : arguments->name.has_value())
      throw bad_input("--name goes with --for, and --flat and --text do not",
                      "see 'pgoloop profile export --help'");
    if (arguments->system)
      return export_for_build(
          {arguments->source, *arguments->system, arguments->name, arguments->destination.file}, globals);
    const Toolchain toolchain = workflows::project_toolchain(globals.project);
    const TemporaryDirectory scratch;
    const auto source = workflows::file_or_generation(globals, arguments->source, "profile file");
    const auto form = arguments->flat ? workflows::ProfileForm::Flat : workflows::ProfileForm::AsCompiled;
    const profile::Profile profile = open_profile(globals, source, toolchain, scratch.path(), form);
    return arguments->destination.write(toolchain, profile, scratch.path());
  });
}

double parse_weight(const std::string& text) {
  double weight = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), weight).ptr;
  if (*end == '\0' && weight >= profile::min_weight && weight <= profile::max_weight) return weight;
  throw bad_input(fmt::format("'{}' is not a weight", printable(text)),
                  fmt::format("use a number from {} to {}", profile::min_weight, profile::max_weight));
}

void add_merge(Command& parent) {
  struct Arguments {
    Strings sources;
    Strings weights;
    Destination destination;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command =
      parent.subcommand("merge", "Add profiles together",
                        "pgoloop profile merge release new.profdata --weight 1 --weight 3 -o all.profdata");
  command.positional("FILE_OR_GEN", arguments->sources, "The profiles");
  command.option("--weight", "W", arguments->weights,
                 "Multiplies counts; give one for each profile, in their order");
  arguments->destination.declare(command);
  command.on_run([arguments](const Globals& globals) {
    const Strings& sources = arguments->sources;
    const Strings& weights = arguments->weights;
    if (sources.empty()) throw bad_input("there is nothing to merge", "name profile files or generations");
    if (!weights.empty() && weights.size() != sources.size()) {
      throw bad_input(
          fmt::format("{} for {}", counted(weights.size(), "weight"), counted(sources.size(), "profile")),
          "give --weight once for each profile");
    }
    const Toolchain toolchain = workflows::project_toolchain(globals.project);
    const TemporaryDirectory scratch;
    std::vector<profile::WeightedProfile> inputs;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto source = workflows::file_or_generation(globals, sources[i], "profile file");
      const profile::Profile flat =
          open_profile(globals, source, toolchain, scratch.path(), workflows::ProfileForm::Flat);
      inputs.push_back({flat, weights.empty() ? 1 : parse_weight(weights[i]), sources[i]});
    }
    return arguments->destination.write(toolchain, merge(toolchain, inputs, scratch.path() / "merged"),
                                        scratch.path());
  });
}

}  // namespace

void add_profile(Command& root) {
  Command parent =
      root.subcommand("profile", "Import, export, merge and inspect profiles", "pgoloop profile show latest");
  add_import(parent);
  add_export(parent);
  add_merge(parent);
  add_profile_show(parent);
  add_profile_upload(parent);
}

}  // namespace pgoloop::cli
