#include "fragments.hpp"
#include "patterns.hpp"
#include "shimmed.hpp"

namespace pgoloop::buildsys {
namespace {

BuildSteps meson_steps(const StepInput& input) {
  const BuildSettings& settings = input.settings;
  Strings configure = {"meson", "setup", input.tree.build(), input.source};
  // Meson's default, and a project's default of debug, say nothing of how releases are built.
  const Strings defaults = matches(
      "^[^#]*'(buildtype'? *[=:] *'?(release|debugoptimized|minsize|plain)|optimization'? *[=:] *'?[123s])",
      read_file(input.source / "meson.build"));
  const Strings chosen = matches("^(-D|--)?(buildtype|optimization)(=|$)", join(settings.args, "\n"));
  if (defaults.empty() && chosen.empty()) configure.emplace_back("--buildtype=release");
  append(configure, settings.args);

  Strings build = {"meson", "compile", "-C", input.tree.build(), "-j", input.jobs};
  append(build, settings.build_args);
  append(build, settings.targets);
  return {.configure = {{configure, input.source}},
          .build = {build, input.source},
          .install = BuildStep{{"meson", "install", "--no-rebuild", "-C", input.tree.build()}, input.source}};
}

class Meson : public ShimmedSystem {
 public:
  Meson()
      : ShimmedSystem({.name = "meson",
                       .marker_files = {"meson.build"},
                       .programs = {"meson"},
                       .takes_compiler_path = true,
                       .fragment = meson_fragment}) {}

  BuildSteps steps(const StepInput& input) const override { return meson_steps(input); }
};

}  // namespace

std::unique_ptr<BuildSystem> meson_system() {
  return std::make_unique<Meson>();
}

}  // namespace pgoloop::buildsys
