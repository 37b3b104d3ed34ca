// Audits pgoloop's own builds, and those that it only watches.
#include <algorithm>

#include "loop.hpp"
#include "pgoloop/audit/audit.hpp"
#include "pgoloop/buildsys/bazel.hpp"
#include "pgoloop/driver/audit.hpp"

namespace pgoloop::driver {
namespace {

constexpr std::size_t max_files_per_side = 20;

// Files are named from the first of `roots` that they are in.
Json describe(const audit::Findings& findings, const Strings& allowed, const std::vector<fs::path>& roots) {
  const auto shown = [&](const fs::path& file) {
    const auto root = std::ranges::find_if(
        roots, [&](const fs::path& each) { return relative_inside(file, each).has_value(); });
    return root == roots.end() ? file : file.lexically_relative(*root);
  };
  const auto side = [&](const audit::Side& given) {
    Strings files;
    for (const fs::path& file : given.files) {
      if (files.size() < max_files_per_side) files.push_back(shown(file));
    }
    return Json{
        {"value", given.value}, {"origin", given.origin}, {"count", given.files.size()}, {"files", files}};
  };
  Json mismatches = Json::array();
  bool passed = true;
  for (const audit::Mismatch& mismatch : findings.mismatches) {
    const bool is_allowed = std::ranges::any_of(allowed, [&](const std::string& name) {
      return LlvmOption::parse(name, "allow").name == mismatch.name;
    });
    passed &= is_allowed;
    mismatches.push_back({{"name", mismatch.name},
                          {"allowed", is_allowed},
                          {"prelink", side(mismatch.prelink)},
                          {"postlink", side(mismatch.postlink)},
                          {"explanation", mismatch.explanation},
                          {"fix", mismatch.fix}});
  }
  Json unprofiled = Json::array();
  for (const audit::Unprofiled& input : findings.unprofiled) {
    unprofiled.push_back(
        {{"file", shown(input.file)}, {"objects", input.objects}, {"compile_seen", input.compile_seen}});
  }
  return {{"status", passed ? "passed" : "failed"},
          {"compiles", findings.compiles},
          {"links", findings.links},
          {"mismatches", mismatches},
          {"without_profile", unprofiled}};
}

std::optional<ProfileKind> kind_of_profile(const fs::path& clang, const fs::path& file) {
  try {
    const TemporaryDirectory scratch;
    return profile::admit(find_toolchain(clang), file, scratch.path()).kind;
  } catch (const Error& error) {
    if (error.status() != ExitStatus::BadInput) throw;
    return std::nullopt;
  }
}

// Our replay differs by phase on purpose, and is checked against the remarks instead.
void leave_out_replay(shim::CommandRecord& command, const OptionSet& options) {
  if (options.replay.files.empty()) return;
  // In a Bazel build, ours are among the rest.
  for (std::size_t i = command.first_appended < command.argv.size() ? command.first_appended : 1;
       i < command.argv.size(); ++i) {
    if (contains(command.argv[i], "-inline-replay") && command.argv[i - 1].starts_with('-'))
      command.argv[i] = "-replayed";
  }
}

std::optional<Error> nothing_to_compare(const audit::Findings& findings, Lto lto) {
  if (findings.compiles == 0) {
    return refusal("the audit saw no compile by clang",
                   "clean the build first, and check that it uses clang on this machine");
  }
  if (findings.links == 0)
    return refusal("the audit saw compiles but no link",
                   "build a program or a shared library, linked by clang or lld");
  if (findings.compared_links == 0 && lto != Lto::None) {
    return refusal(
        "no link took in an object that was seen compiled with -flto, so there was no postlink to check",
        "clean the build first, and compile with -flto=thin");
  }
  return std::nullopt;
}

WatchedBuild conclude(const audit::Auditor& auditor, const ProcessExit& exit, const Strings& allowed,
                      Lto lto) {
  const audit::Findings findings = auditor.findings();
  WatchedBuild result{describe(findings, allowed, {fs::current_path()})};
  result.audit["profile_seen"] = findings.profile_seen;
  result.error = exit.ok() ? nothing_to_compare(findings, lto)
                           : failure("the build " + exit.describe(), "fix it, clean it and audit again");
  if (!result.error) result.error = audit_refusal(result.audit);
  if (result.error) result.audit["status"] = "failed";
  return result;
}

}  // namespace

void audit_stage(Loop& loop) {
  const shim::TreeLayout tree{loop.store().stage_directory(loop.build->stage)};
  const Strings& allowed = loop.settings().allowed_mismatches;
  const auto work = [&](const StagePlace&) {
    const auto& ours = loop.build->options.profile;
    audit::Auditor auditor([&](const fs::path& clang, const fs::path& file) {
      return ours && file == ours->file ? ours->kind : kind_of_profile(clang, file);
    });
    for (shim::CommandRecord& command : shim::read_commands(tree.commands())) {
      leave_out_replay(command, loop.build->options);
      auditor.add(command);
    }
    audit::Findings findings = auditor.findings();
    for (audit::Mismatch& mismatch : findings.mismatches) {
      if (mismatch.is_llvm_option)
        mismatch.fix = "add it to [llvm] options in pgoloop.toml, so that both phases get it";
    }
    const Json audit = describe(findings, allowed, {tree.source(), tree.build(), loop.project()});
    return store::StageOutput{
        {{"summary", audit_summary(audit)}, {"notes", audit_notes(audit)}, {"report", {{"audit", audit}}}}};
  };
  const store::FinishedStage stage =
      loop.job.stage({.kind = "audit",
                      .name = "audit",
                      .inputs = Json::array({number(loop.build->stage), allowed}),
                      .work = work});
  if (const auto refused = audit_refusal(stage.result.at("report").at("audit"))) throw Error(*refused);
}

WatchedBuild audit_build(const Strings& argv, const Strings& allowed, audit::BuildOutput output) {
  for (const std::string& name : allowed) LlvmOption::parse(name, "--allow");
  audit::Auditor auditor(kind_of_profile);
  const auto add = [&](const shim::CommandRecord& command) { auditor.add(command); };
  ProcessExit exit;
  if (buildsys::is_bazel_build(argv)) {
    std::ranges::for_each(buildsys::observe_bazel_build(argv), add);
  } else {
    exit = watch_build(argv, output, add);
  }
  return conclude(auditor, exit, allowed, Lto::Thin);
}

WatchedBuild audit_commands(const std::vector<shim::CommandRecord>& commands, const ProcessExit& exit,
                            const Strings& allowed, Lto lto) {
  audit::Auditor auditor(kind_of_profile);
  for (const shim::CommandRecord& command : commands) auditor.add(command);
  return conclude(auditor, exit, allowed, lto);
}

}  // namespace pgoloop::driver
