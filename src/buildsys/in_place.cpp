#include "pgoloop/buildsys/in_place.hpp"

#include "shim_setup.hpp"

namespace pgoloop::buildsys {

ProcessExit run_in_place(const BuildRequest& request, const Strings& argv) {
  const std::unique_ptr<BuildSystem> free_form = system_named("command");
  shim::ShimConfig config = install_shim(request, *free_form);
  config.project = request.project;
  config.in_place = true;
  write_file(request.tree.config(), encode(config));
  Environment environment = build_environment(request, *free_form);
  // The build may be part of a larger one, so it inherits these as they are.
  for (const char* name : {"PGOLOOP_BUILD", "MAKEFLAGS", "MFLAGS", "MAKELEVEL"}) environment.erase(name);
  return run({.argv = argv, .environment = environment, .input = Input::Inherited});
}

}  // namespace pgoloop::buildsys
