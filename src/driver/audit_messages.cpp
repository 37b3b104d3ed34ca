#include <fmt/core.h>

#include "pgoloop/driver/audit.hpp"

namespace pgoloop::driver {
namespace {

constexpr std::size_t max_listed = 5;

std::string subject_of(const Json& mismatch) {
  static const std::map<std::string, std::string> phrases = {
      {"profile", "the profile"},
      {"pseudo-probes", "pseudo probes"},
      {"optimization-level", "the optimization level"},
      {"cs-profile-generate", "-fcs-profile-generate"}};
  const std::string name = mismatch.at("name");
  return phrases.contains(name) ? phrases.at(name) : "-" + name;
}

Strings row_for(const Json& mismatch, const char* phase, std::string_view noun) {
  const Json& side = mismatch.at(phase);
  const std::size_t count = side.at("count");
  const std::string first = side.at("files").at(0);
  const std::string origin = side.at("origin");
  return {phase, side.at("value"),
          (count == 1 ? first : fmt::format("{}, first {}", counted(count, noun), first)) +
              (origin.empty() ? "" : " (from " + origin + ")")};
}

}  // namespace

std::optional<Error> audit_refusal(const Json& audit) {
  Strings messages;
  Strings hints;
  std::size_t refused = 0;
  for (const Json& mismatch : audit.at("mismatches")) {
    if (mismatch.at("allowed").get<bool>() || ++refused > max_listed) continue;
    const std::string explanation = mismatch.at("explanation");
    const std::string table =
        format_table({row_for(mismatch, "prelink", "object"), row_for(mismatch, "postlink", "link")}, "  ");
    messages.push_back(std::string(trim(fmt::format("prelink and postlink disagree on {}\n{}  {}",
                                                    subject_of(mismatch), table, explanation))));
    hints.push_back(fmt::format("{} (if it is deliberate: --allow {})", mismatch.at("fix").get<std::string>(),
                                mismatch.at("name").get<std::string>()));
  }
  if (refused == 0) return std::nullopt;
  if (refused > max_listed)
    messages.push_back(fmt::format("{} more; --json lists them all", refused - max_listed));
  return refusal(join(messages, "\nand "), join(hints, "\n      "));
}

std::string audit_summary(const Json& audit) {
  return fmt::format("{} and {}: {}", counted(audit.at("compiles"), "compile"),
                     counted(audit.at("links"), "link"),
                     audit.at("status") == "failed"   ? "failed"
                     : audit.at("mismatches").empty() ? "the phases agree"
                                                      : "the phases differ only as allowed");
}

Strings audit_notes(const Json& audit) {
  Strings notes;
  for (const Json& mismatch : audit.at("mismatches")) {
    if (!mismatch.at("allowed").get<bool>()) continue;
    notes.push_back(fmt::format("allowed: {} is {} in prelink and {} in postlink", subject_of(mismatch),
                                mismatch.at("prelink").at("value").get<std::string>(),
                                mismatch.at("postlink").at("value").get<std::string>()));
  }
  Strings files;
  for (const Json& input : audit.at("without_profile")) {
    const std::size_t objects = input.at("objects");
    files.push_back(input.at("file").get<std::string>() +
                    (objects > 1 ? fmt::format(" ({} objects)", objects) : ""));
  }
  if (const std::size_t count = files.size(); count > 0) {
    files.resize(std::min(count, max_listed));
    notes.push_back(fmt::format("linked, but prebuilt or compiled without the profile: {}{}",
                                join(files, ", "),
                                count > max_listed ? fmt::format(" and {} more", count - max_listed) : ""));
  }
  return notes;
}

}  // namespace pgoloop::driver
