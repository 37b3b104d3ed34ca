#include "pgoloop/stages/audit.hpp"

#include <algorithm>

#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {
namespace {

constexpr std::size_t max_files_per_phase = 20;

fs::path shortened(const fs::path& file, const std::vector<fs::path>& roots) {
  for (const fs::path& root : roots) {
    if (const auto inside = relative_inside(file, root)) return *inside;
  }
  return file;
}

AuditedPhase phase_of(const audit::Side& side, const std::vector<fs::path>& roots) {
  AuditedPhase phase{.value = side.value, .origin = side.origin, .count = side.files.size()};
  for (const fs::path& file : side.files) {
    if (phase.files.size() < max_files_per_phase) phase.files.push_back(shortened(file, roots));
  }
  return phase;
}

// The guide or a setting gave it less than both phases' flags, and the build has a note where that matters.
bool is_left_out_on_purpose(const shim::CommandRecord& command) {
  if (command.is_link()) return !has_lto(command.treatment);
  return !has_profile(command.treatment) && !command.unforeseen;
}

// pgoloop's replay differs by phase on purpose, and is checked against the remarks instead.
void leave_out_replay(shim::CommandRecord& command) {
  // The shim appends pgoloop's flags, but Bazel puts them among the project's.
  const bool has_appended = command.first_appended < command.argv.size();
  for (std::size_t i = has_appended ? command.first_appended : 1; i < command.argv.size(); ++i) {
    if (contains(command.argv[i], "-inline-replay") && command.argv[i - 1].starts_with('-'))
      command.argv[i] = "-replayed";
  }
}

}  // namespace

Audit judge(const audit::Findings& findings, const Strings& allowed, const std::vector<fs::path>& roots) {
  Audit audit{.compiles = findings.compiles, .links = findings.links};
  for (const audit::Mismatch& mismatch : findings.mismatches) {
    const bool is_allowed = std::ranges::count(allowed, mismatch.name) > 0;
    if (!is_allowed) audit.status = AuditStatus::Failed;
    audit.mismatches.push_back({.name = mismatch.name,
                                .allowed = is_allowed,
                                .prelink = phase_of(mismatch.prelink, roots),
                                .postlink = phase_of(mismatch.postlink, roots),
                                .explanation = mismatch.explanation,
                                .fix = mismatch.fix});
  }
  for (const audit::Unprofiled& input : findings.unprofiled)
    audit.without_profile.push_back({shortened(input.file, roots), input.objects, input.compile_seen});
  return audit;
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

void AuditBuild::key(Key& key) const {
  key("the build", build.stage);
  key("audit.allow", setup.plan.allowed_mismatches);
}

Audit AuditBuild::run(Workplace& place) const {
  const shim::TreeLayout tree = tree_of(place.store, build);
  audit::Auditor auditor([&](const fs::path& clang, const fs::path& file) {
    const bool is_ours = options.profile && file == options.profile->file;
    return is_ours ? options.profile->kind : kind_of_profile(clang, file);
  });
  for (shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (!options.replay.files.empty()) leave_out_replay(command);
    if (is_left_out_on_purpose(command)) {
      auditor.add_exempt(command);
    } else {
      auditor.add(command);
    }
  }
  audit::Findings findings = auditor.findings();
  for (audit::Mismatch& mismatch : findings.mismatches) {
    if (mismatch.is_llvm_option)
      mismatch.fix =
          "add it to [llvm] options in pgoloop.toml, or give it as --llvm-option, so that both phases get it";
  }
  Audit audit =
      judge(findings, setup.plan.allowed_mismatches, {tree.source(), tree.build(), setup.project()});
  place.summarize(audit.summary());
  place.note(audit.notes());
  return audit;
}

}  // namespace pgoloop::stages
