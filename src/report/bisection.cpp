#include "pgoloop/report/bisection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/report/comparison.hpp"

namespace pgoloop::report {
namespace {

std::string culprit_text(const Culprit& culprit) {
  std::string text = fmt::format("  {} {}\n", name_of(culprit.kind), printable(culprit.name));
  if (const auto& call = culprit.call)
    text += fmt::format("    {}:{}: {}\n", printable(call->file), call->line,
                        printable(call->source_line.value_or("")));
  return text + fmt::format("    {}\n", printable(culprit.detail));
}

std::string culprits_text(const std::vector<Culprit>& culprits) {
  std::string text;
  std::size_t cause = 0;
  for (const Culprit& culprit : culprits) {
    if (std::exchange(cause, culprit.cause) != culprit.cause) {
      const bool is_joint = std::ranges::count(culprits, cause, &Culprit::cause) > 1;
      text +=
          fmt::format("\n{}{}:\n", culprits.back().cause > 1 ? fmt::format("Cause {}", cause) : "The cause",
                      is_joint ? ", which takes these together" : "");
    }
    text += culprit_text(culprit);
  }
  return text;
}

std::string fix_text(const Fix& fix) {
  const std::string speed = fix.speed ? fmt::format(" at {} of GOOD's speed", ratio_text(fix.speed)) : "";
  return fmt::format("\nThis fix was built, and is good{}. In pgoloop.toml:\n{}", speed, fix_lines(fix));
}

}  // namespace

std::string fix_lines(const Fix& fix) {
  std::string text;
  std::string table;
  for (const std::string& assignment : fix.set) {
    const std::size_t equals = assignment.find('=');
    const std::size_t name = assignment.rfind('.', equals) + 1;
    const std::string own_table = assignment.substr(0, name == 0 ? 0 : name - 1);
    if (std::exchange(table, own_table) != own_table)
      text += own_table.empty() ? "  # above the first table\n" : fmt::format("  [{}]\n", own_table);
    text += fmt::format("  {} = {}\n", assignment.substr(name, equals - name), assignment.substr(equals + 1));
  }
  for (const std::string& name : fix.unset) text += fmt::format("  # take out {}\n", printable(name));
  return text;
}

std::string bisection_text(const Bisection& bisection) {
  const std::size_t tries = bisection.history.size();
  std::string text = fmt::format("GOOD is {}, and BAD is {}", bisection.good, bisection.bad);
  if (bisection.speed) text += fmt::format(", at {} of its speed", ratio_text(bisection.speed));
  text += fmt::format(". It took {} {}.\n", tries, tries == 1 ? "try" : "tries");
  for (const std::string& finding : bisection.findings) text += printable(finding) + "\n";
  text += culprits_text(bisection.culprits);
  if (bisection.fix) text += fix_text(*bisection.fix);
  if (bisection.git_bisect) text += fmt::format("\nTo find the commit:\n  {}\n", *bisection.git_bisect);
  if (bisection.bug_report) {
    text += fmt::format(
        "\nThe usual cause is undefined behaviour there, which -fsanitize=address,undefined may find. If "
        "LLVM is at "
        "fault,\n{} has the bitcode and the commands for a report.\n",
        display_path(*bisection.bug_report));
  }
  return text;
}

}  // namespace pgoloop::report
