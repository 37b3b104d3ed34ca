#include "pgoloop/compare/figures.hpp"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <cmath>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::compare {
namespace {

constexpr const char* any_number = "(-?([0-9][0-9,]*(\\.[0-9]+)?|\\.[0-9]+)([eE][-+]?[0-9]+)?)";

// "1,234.5" is plain, but "1,5" may be a decimal comma.
std::optional<double> parse_figure(const std::string& text) {
  if (!llvm::Regex("^([0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\\.[0-9]+)?([eE][-+]?[0-9]+)?,?$").match(text))
    return std::nullopt;
  const double figure = std::strtod(replace_all(text, ",", "").c_str(), nullptr);
  return figure > 0 && std::isfinite(figure) ? std::optional(figure) : std::nullopt;
}

}  // namespace

void check_pattern(const std::string& pattern) {
  const llvm::Regex expression(pattern);
  if (pattern.empty() || (expression.isValid() && expression.getNumMatches() > 0)) return;
  throw bad_input(fmt::format("'{}' is no POSIX extended expression with a group", printable(pattern)),
                  "for example: 'requests/s: ([0-9.]+)'");
}

double read_figure(const Figure& figure, const fs::path& output, const std::string& side) {
  const llvm::Regex pattern(figure.pattern.empty() ? any_number : figure.pattern);
  std::string last;
  for_each_line(output, [&](std::string_view raw) {
    const std::string line = without_colours(raw);
    llvm::SmallVector<llvm::StringRef> groups;
    for (llvm::StringRef rest = line; pattern.match(rest, &groups) && !groups[0].empty();
         rest = rest.substr(groups[0].end() - rest.begin()))
      last = groups[1].trim();
  });
  if (const auto value = parse_figure(last)) return *value;
  const std::string found =
      last.empty() ? "no figure" : "'" + printable(last) + "', which is no plain positive number,";
  const std::string which = figure.name.empty() ? "" : " for " + printable(figure.name);
  throw failure(fmt::format("the benchmark printed {}{} on {}\n{}", found, which, side, log_excerpt(output)),
                "have it print one such as 1234.5, and choose it with pattern under [bench]");
}

}  // namespace pgoloop::compare
