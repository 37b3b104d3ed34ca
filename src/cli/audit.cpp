#include "pgoloop/workflows/audit.hpp"

#include <fmt/core.h>

#include "option_flags.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/workflows/exec.hpp"

namespace pgoloop::cli {
namespace {

struct Arguments {
  std::string generation;
  Strings build;
  Strings allowed;
};

Outcome outcome_of(const Audit& audit, const std::optional<Error>& error) {
  Outcome outcome{Document::of(audit), "Audited " + audit.summary() + ".\n", error};
  for (const std::string& note : audit.notes()) outcome.text += "note: " + note + "\n";
  if (audit.profile_seen == false) outcome.text += "note: no command used a profile\n";
  return outcome;
}

// With --json, standard output is for the document alone.
audit::BuildOutput build_output(const Globals& globals) {
  return globals.json ? audit::BuildOutput::ToStandardError : audit::BuildOutput::Inherited;
}

Outcome audit_generation(const Arguments& arguments, const Globals& globals) {
  if (!arguments.allowed.empty())
    throw bad_input("a generation's audit is on record and cannot be changed",
                    "give --allow to 'pgoloop run'");
  const store::Store store(globals.store, store::Purpose::Read);
  const store::Generation generation = load_generation(
      store, resolve_generation(store, arguments.generation.empty() ? "latest" : arguments.generation));
  const std::optional<Audit>& audit = generation.products.report.audit;
  if (!audit) {
    throw bad_input(fmt::format("generation {} has no optimized build to audit", number(generation.id)),
                    "'pgoloop show' tells how far it got");
  }
  Outcome outcome = outcome_of(*audit, audit->refusal());
  outcome.document.add({{"generation", generation.id}});
  return outcome;
}

}  // namespace

void add_exec(Command& root) {
  const auto request = std::make_shared<workflows::ExecRequest>();
  Command command =
      root.subcommand("exec", "Apply a profile to a build that someone else drives, and audit it",
                      "pgoloop exec --profile app.profdata -- dpkg-buildpackage -b");
  command.option("--profile", "FILE_OR_GEN", request->profile, "The profile");
  declare_build_options(command, request->overrides);
  command.wrapped_command(request->argv, "After --: the build");
  command.on_run([request](const Globals& globals) {
    if (request->profile.empty() || request->argv.empty())
      throw bad_input("'exec' needs a profile and a command",
                      "for example: pgoloop exec --profile app.profdata -- make");
    request->output = build_output(globals);
    const workflows::WatchedBuild watched = exec_with_profile(globals, *request, report::Progress());
    return outcome_of(watched.audit, watched.error);
  });
}

void add_audit(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  Command command =
      root.subcommand("audit", "Check that prelink and postlink got the same profile and options",
                      "pgoloop audit latest\npgoloop audit -- ninja -C build");
  command.positional("GEN", arguments->generation, generation_help);
  command.wrapped_command(arguments->build, "After --: your own build, to run and watch instead");
  command.option("--allow", "NAME", arguments->allowed, "A difference that is deliberate; repeatable");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->build.empty()) return audit_generation(*arguments, globals);
    if (!arguments->generation.empty())
      throw bad_input("both a generation and a build command were given", "give one of them");
    const workflows::WatchedBuild watched =
        workflows::audit_build(arguments->build, arguments->allowed, build_output(globals));
    return outcome_of(watched.audit, watched.error);
  });
}

}  // namespace pgoloop::cli
