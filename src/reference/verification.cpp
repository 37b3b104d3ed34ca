#include "pgoloop/reference/verification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/patterns.hpp"

namespace pgoloop::reference {
namespace {

constexpr std::size_t max_listed = 8;

}  // namespace

const Strings& names_of(DifferenceKind) {
  static const Strings names = {"file", "header", "flags", "library", "symbol", "section"};
  return names;
}

const Strings& names_of(VerifyStatus) {
  static const Strings names = {"passed", "failed", "skipped"};
  return names;
}

const Strings& names_of(TestResult) {
  static const Strings names = {"passed", "failed-on-optimized", "failed-on-both", "failed"};
  return names;
}

void Verification::allow(const Strings& patterns) {
  for (Difference& difference : differences) {
    difference.allowed |= std::ranges::count(patterns, difference.name) > 0 ||
                          matches_any(patterns, difference.name) || is_covered_by(patterns, difference.file);
  }
  status =
      std::ranges::all_of(differences, &Difference::allowed) ? VerifyStatus::Passed : VerifyStatus::Failed;
}

std::string Verification::summary() const {
  const std::string verdict =
      differences.empty() ? "as in the reference" : counted(differences.size(), "difference");
  return fmt::format("{} and {}: {}", counted(outputs, "output"), counted(files, "file"), verdict);
}

Strings Verification::notes() const {
  Strings notes;
  std::size_t allowed = 0;
  for (const Difference& difference : differences) {
    if (difference.allowed && ++allowed <= max_listed) notes.push_back("allowed: " + difference.finding);
  }
  if (allowed > max_listed)
    notes.push_back(fmt::format("allowed: {} more differences", allowed - max_listed));
  return notes;
}

std::optional<Error> Verification::refusal() const {
  std::vector<Difference> refused = differences;
  std::erase_if(refused, [](const Difference& difference) { return difference.allowed; });
  if (refused.empty()) return std::nullopt;
  const std::size_t listed = std::min(refused.size(), max_listed);
  Strings lines;
  for (std::size_t i = 0; i < listed; ++i) {
    lines.push_back((i == 0 ? "" : "and ") + refused[i].finding);
    // A cause that several share is given once, after the last of them.
    if (i + 1 == listed || refused[i + 1].cause != refused[i].cause)
      lines.push_back("  likely cause: " + refused[i].cause);
  }
  if (refused.size() > listed)
    lines.push_back(fmt::format("and {} more; --json lists them all", refused.size() - listed));
  const Difference& first = refused.front();
  return pgoloop::refusal(
      join(lines, "\n"),
      fmt::format(
          "{}; if the difference is harmless, pass --allow {}, or add that name to allow under [verify]",
          first.fix, shell_quote(printable(first.name))));
}

}  // namespace pgoloop::reference
