#include "pgoloop/workflows/audit.hpp"

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/stages/audit.hpp"

namespace pgoloop::workflows {
namespace {

std::optional<Error> nothing_to_compare(const audit::Findings& findings, Lto lto) {
  if (findings.compiles == 0) {
    return refusal("the audit saw no compile by clang",
                   "clean the build first, and check that it uses clang on this machine");
  }
  if (findings.links == 0) {
    return refusal("the audit saw compiles but no link",
                   "build a program or a shared library, linked by clang or lld");
  }
  if (findings.compared_links == 0 && lto != Lto::None) {
    return refusal(
        "no link took in an object that was seen compiled with -flto, so there was no postlink to check",
        "clean the build first, and compile with -flto=thin");
  }
  return std::nullopt;
}

WatchedBuild conclude(const audit::Findings& findings, const ProcessExit& exit, const Strings& allowed,
                      Lto lto) {
  WatchedBuild result{stages::judge(findings, allowed, {fs::current_path()})};
  result.audit.profile_seen = findings.profile_seen;
  if (!exit.ok()) result.error = failure("the build " + exit.describe(), "fix it, clean it and audit again");
  if (!result.error) result.error = nothing_to_compare(findings, lto);
  if (!result.error) result.error = result.audit.refusal();
  if (result.error) result.audit.status = AuditStatus::Failed;
  return result;
}

}  // namespace

WatchedBuild audit_build(const Strings& argv, const Strings& allowed, audit::BuildOutput output) {
  Strings names;
  for (const std::string& name : allowed) names.push_back(LlvmOption::parse(name, "--allow").name);
  for (const auto& system : buildsys::all_systems()) {
    if (const auto commands = system->observe(argv)) return audit_commands(*commands, {}, names, Lto::Thin);
  }
  audit::Auditor auditor(stages::kind_of_profile);
  const ProcessExit exit =
      watch_build(argv, output, [&](const shim::CommandRecord& command) { auditor.add(command); });
  return conclude(auditor.findings(), exit, names, Lto::Thin);
}

WatchedBuild audit_commands(const std::vector<shim::CommandRecord>& commands, const ProcessExit& exit,
                            const Strings& allowed, Lto lto) {
  audit::Auditor auditor(stages::kind_of_profile);
  for (const shim::CommandRecord& command : commands) auditor.add(command);
  return conclude(auditor.findings(), exit, allowed, lto);
}

}  // namespace pgoloop::workflows
