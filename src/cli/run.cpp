#include "pgoloop/driver/run.hpp"

#include "outcome.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/progress.hpp"

namespace pgoloop::cli {

void add_run(Command& root) {
  const auto request = std::make_shared<driver::RunRequest>();
  config::Overrides& overrides = request->overrides;
  Command command = root.subcommand("run", "Build, train and build again with the profile",
                                    "pgoloop run --train '\"$PGOLOOP_BUILD/app\" data/typical.txt'\n"
                                    "pgoloop run --profile app.profdata");
  command.option("--recipe", "NAME_OR_FILE", overrides.recipe, "What to run (default: instr)");
  command.option("--train", "CMD", overrides.train,
                 "A shell command to train on, in place of [[train]]; repeatable");
  command.option("--profile", "FILE_OR_GEN", request->profile, "Only the optimized build, from this profile");
  command.option("--llvm-option", "-X", overrides.llvm_options, "An LLVM option for both phases; repeatable");
  command.option("--allow", "NAME", overrides.allowed_mismatches,
                 "A difference between the phases that is deliberate; repeatable");
  command.option("--clang", "PROGRAM", overrides.clang, "The compiler, in place of [toolchain] clang");
  command.option("--set", "KEY=VALUE", overrides.assignments, "Override a key of pgoloop.toml; repeatable");
  driver::ReplayRequest& replay = request->replay;
  command.option("--replay", "GEN_OR_FILE", replay.source, "Build with these inline decisions");
  command.option(
      "--replay-mode", "M", replay.both.mode,
      "strict (only these; the default), positive (these, and heuristics) or negative (not these)");
  command.option("--replay-scope", "S", replay.both.scope,
                 "What strict freezes: function (the callers named; the default) or module");
  for (const auto& [name, choice] :
       {std::pair<std::string, driver::ReplayChoice*>{"loader", &replay.loader}, {"cgscc", &replay.cgscc}}) {
    command.option("--" + name + "-replay-mode", "M", choice->mode,
                   "The mode for that inliner alone, or off");
    command.option("--" + name + "-replay-scope", "S", choice->scope, "The scope for that inliner alone");
  }
  command.option("--label", "NAME", request->label, "Name the generation if it succeeds");
  command.flag("--retrain", request->retrain, "Train again even if nothing seems to have changed");
  command.on_run([request](const Globals& globals) {
    return outcome_of(driver::run_loop(globals.project, globals.store, *request, report::Progress()),
                      globals);
  });
}

}  // namespace pgoloop::cli
