#include "pgoloop/workflows/run.hpp"

#include "hand_over.hpp"
#include "option_flags.hpp"
#include "outcome.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/progress.hpp"

namespace pgoloop::cli {

namespace {

struct Where {
  Placement placement;
  bool dry_run = false;
};

Outcome dry_run(const workflows::RunRequest& request, const Globals& globals) {
  std::vector<Document> stages;
  std::vector<Strings> rows;
  for (const store::StageUse& use : workflows::dry_run(globals, request)) {
    stages.push_back({{"name", use.name}, {"reused", use.reused}, {"why", use.why}});
    rows.push_back({printable(use.name), use.reused ? "reused" : "would run", use.why.value_or("")});
  }
  return {{{"dry_run", true}, {"stages", stages}}, format_table(rows)};
}

Outcome run(workflows::RunRequest& request, const Where& where, const Globals& globals) {
  if (where.dry_run) return dry_run(request, globals);
  if (globals.job) request.job.claimed = JobId(*globals.job);
  if (auto outcome = hand_over(globals, where.placement, request.overrides)) return *outcome;
  return outcome_of(workflows::run(globals, request, report::Progress()), globals);
}

}  // namespace

void add_run(Command& root) {
  const auto request = std::make_shared<workflows::RunRequest>();
  config::Overrides& overrides = request->overrides;
  Command command = root.subcommand("run", "Build, train and build again with the profile",
                                    "pgoloop run --train '\"$PGOLOOP_BUILD/app\" data/typical.txt'\n"
                                    "pgoloop run --profile app.profdata");
  command.option("--recipe", "NAME_OR_FILE", overrides.recipe, "What to run (default: instr)");
  command.option("--train", "CMD", overrides.train,
                 "A shell command to train on, in place of [[train]]; repeatable");
  command.option("--profile", "FILE_OR_GEN", request->profile, "Only the optimized build, from this profile");
  declare_build_options(command, overrides);
  workflows::ReplayRequest& replay = request->replay;
  command.option("--replay", "GEN_OR_FILE", replay.source, "Build with these inline decisions");
  command.option(
      "--replay-mode", "M", replay.both.mode,
      "strict (only these; the default), positive (these, and heuristics) or negative (not these)");
  command.option("--replay-scope", "S", replay.both.scope,
                 "What strict freezes: function (the callers named; the default) or module");
  for (const auto& [name, choice] :
       {std::pair<std::string, workflows::ReplayChoice*>{"loader", &replay.loader},
        {"cgscc", &replay.cgscc}}) {
    command.option("--" + name + "-replay-mode", "M", choice->mode,
                   "The mode for that inliner alone, or off");
    command.option("--" + name + "-replay-scope", "S", choice->scope, "The scope for that inliner alone");
  }
  command.option("--label", "NAME", request->job.label, "Name the generation if it succeeds");
  command.flag("--retrain", request->retrain, "Train again even if nothing seems to have changed");
  command.flag("--from-uploads", request->from_uploads,
               "Only the optimized build, from the samples that the daemon has received");
  command.option("--until", "build", request->until, "Stop before training");
  command.option("--bundle", "FILE", request->bundle,
                 "With --until build: pack what another machine needs to train");
  command.list_option("--results", "FILE...", request->results,
                      "What bundles' training gave, in place of training here");
  const auto where = std::make_shared<Where>();
  command.flag("--dry-run", where->dry_run, "Only say which stages would run, and why");
  declare_placement(command, where->placement);
  command.on_run([request, where](const Globals& globals) { return run(*request, *where, globals); });
}

}  // namespace pgoloop::cli
