#include "pgoloop/model/audit.hpp"

#include <fmt/core.h>

#include <map>

namespace pgoloop {
namespace {

constexpr std::size_t max_listed = 5;

std::string subject_of(const AuditMismatch& mismatch) {
  static const std::map<std::string, std::string> phrases = {
      {"profile", "the profile"},
      {"pseudo-probes", "pseudo probes"},
      {"optimization-level", "the optimization level"},
      {"cs-profile-generate", "-fcs-profile-generate"}};
  return phrases.contains(mismatch.name) ? phrases.at(mismatch.name) : "-" + mismatch.name;
}

Strings row_for(const char* name, const AuditedPhase& phase, std::string_view noun) {
  std::string where = phase.files.at(0);
  if (phase.count > 1) where = fmt::format("{}, first {}", counted(phase.count, noun), where);
  if (!phase.origin.empty()) where += " (from " + phase.origin + ")";
  return {name, phase.value, where};
}

std::string message_for(const AuditMismatch& mismatch) {
  const std::string table = format_table(
      {row_for("prelink", mismatch.prelink, "object"), row_for("postlink", mismatch.postlink, "link")}, "  ");
  const std::string message = fmt::format("prelink and postlink disagree on {}\n{}  {}", subject_of(mismatch),
                                          table, mismatch.explanation);
  return std::string(trim(message));
}

}  // namespace

const Strings& names_of(AuditStatus) {
  static const Strings names = {"passed", "failed"};
  return names;
}

std::optional<Error> Audit::refusal() const {
  Strings messages;
  Strings hints;
  std::size_t refused = 0;
  for (const AuditMismatch& mismatch : mismatches) {
    if (mismatch.allowed) continue;
    ++refused;
    if (refused > max_listed) continue;
    messages.push_back(message_for(mismatch));
    hints.push_back(fmt::format("{} (if it is deliberate: --allow {})", mismatch.fix, mismatch.name));
  }
  if (refused == 0) return std::nullopt;
  if (refused > max_listed)
    messages.push_back(fmt::format("{} more; --json lists them all", refused - max_listed));
  return pgoloop::refusal(join(messages, "\nand "), join(hints, "\n      "));
}

std::string Audit::summary() const {
  const char* verdict = mismatches.empty() ? "the phases agree" : "the phases differ only as allowed";
  if (status == AuditStatus::Failed) verdict = "failed";
  return fmt::format("{} and {}: {}", counted(compiles, "compile"), counted(links, "link"), verdict);
}

Strings Audit::notes() const {
  Strings notes;
  for (const AuditMismatch& mismatch : mismatches) {
    if (!mismatch.allowed) continue;
    notes.push_back(fmt::format("allowed: {} is {} in prelink and {} in postlink", subject_of(mismatch),
                                mismatch.prelink.value, mismatch.postlink.value));
  }
  Strings files;
  for (const UnprofiledInput& input : without_profile) {
    const std::string objects = input.objects > 1 ? fmt::format(" ({} objects)", input.objects) : "";
    files.push_back(input.file.string() + objects);
  }
  if (!files.empty())
    notes.push_back("linked, but prebuilt or compiled without the profile: " + join_first(files, max_listed));
  return notes;
}

}  // namespace pgoloop
