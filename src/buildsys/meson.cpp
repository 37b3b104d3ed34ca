#include "adapter.hpp"

namespace pgoloop::buildsys {

BuildSteps meson_steps(const AdapterInput& input) {
  const BuildSettings& settings = input.settings;
  Strings configure = {"meson", "setup", input.tree.build(), input.source};
  // Meson's default, and a project's default of debug, say nothing of how releases are built.
  const Strings defaults = matches(
      "^[^#]*'(buildtype'? *[=:] *'?(release|debugoptimized|minsize|plain)|optimization'? *[=:] *'?[123s])",
      read_file(input.source / "meson.build"));
  if (defaults.empty() && !any_contains(settings.args, "buildtype") &&
      !any_contains(settings.args, "optimization")) {
    configure.emplace_back("--buildtype=release");
  }
  append(configure, settings.args);

  Strings build = {"meson", "compile", "-C", input.tree.build(), "-j", input.jobs};
  append(build, settings.build_args);
  append(build, settings.targets);
  return {{{configure, input.source}},
          {build, input.source},
          {{"meson", "install", "--no-rebuild", "-C", input.tree.build()}, input.source}};
}

}  // namespace pgoloop::buildsys
