#include "pgoloop/report/coverage.hpp"

#include <fmt/core.h>

#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::report {
namespace {

std::string share_of(std::uint64_t part, std::uint64_t whole) {
  return percent(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
}

std::string place_text(const std::string& file, int line) {
  if (file.empty()) return "-";
  return line > 0 ? fmt::format("{}:{}", file, line) : file;
}

// Empty if there are only headings.
std::string list_text(const std::string& title, std::vector<Strings> table, std::size_t rows) {
  const std::size_t all = table.size() - 1;
  if (all == 0) return "";
  table.resize(std::min(all, rows) + 1);
  return title + ":\n" + format_table(table, "  ") +
         (all > rows ? fmt::format("  and {} more\n", all - rows) : "");
}

std::string totals_text(const std::string& title, const char* heading,
                        const std::vector<coverage::Totals>& list, std::size_t rows) {
  std::vector<Strings> table = {{"REACHED", "CODE", "MISSED", "FOR SIZE", heading}};
  for (const coverage::Totals& each : list) {
    table.push_back({fmt::format("{} of {}", each.functions_reached, each.functions),
                     format_bytes(each.bytes), format_bytes(each.missed_bytes), format_bytes(each.cold_bytes),
                     each.path});
  }
  return list_text(title, table, rows);
}

std::string survey_text(const coverage::Survey& survey, std::size_t rows) {
  std::vector<Strings> missed = {{"CODE", "FUNCTION", "AT"}};
  for (const coverage::SurveyedFunction& function : survey.functions) {
    if (!function.reached)
      missed.push_back({format_bytes(function.bytes), short_name(function.name),
                        place_text(function.file, function.line)});
  }
  return totals_text("Programs", "PROGRAM", survey.programs, rows) +
         totals_text("Folders, by missed code", "FOLDER", survey.folders, rows) +
         totals_text("Files, by missed code", "FILE", survey.files, rows) +
         list_text("Missed functions", missed, rows);
}

std::string against_text(const coverage::Against& against, std::size_t rows) {
  constexpr double least_shown = 0.0005;
  std::vector<Strings> table = {{"SHARE", "FUNCTION", "AT", "IN TRAINING"}};
  for (const coverage::Gap& gap : against.gaps.gaps) {
    if (gap.share < least_shown) break;
    table.push_back({percent(gap.share), short_name(gap.function), place_text(gap.file, gap.line),
                     gap.entered ? "entered, but this part hardly ran" : "never entered"});
  }
  std::string text = fmt::format("{} of the work in {} is in code that the training missed.\n",
                                 percent(against.gaps.untrained), printable(against.name));
  if (against.gaps.unknown >= least_shown)
    text += fmt::format("Another {} is in functions that this build does not have.\n",
                        percent(against.gaps.unknown));
  if (against.gaps.ambiguous >= least_shown) {
    text +=
        fmt::format("Another {} may be: it is under names that a trained and an untrained function share.\n",
                    percent(against.gaps.ambiguous));
  }
  return text + list_text("Hot there and cold here", table, rows);
}

}  // namespace

std::string coverage_text(GenerationId generation, const coverage::Report& report, std::size_t rows) {
  const coverage::Totals& total = report.survey.total;
  std::string text = fmt::format("Generation {}: the training reached {} of {} ({}).\n", number(generation),
                                 total.functions_reached, counted(total.functions, "function"),
                                 share_of(total.functions_reached, total.functions));
  text += fmt::format("Of {} of code it missed {}, and {} ({}) was optimized for size.\n",
                      format_bytes(total.bytes), format_bytes(total.missed_bytes),
                      format_bytes(total.cold_bytes), share_of(total.cold_bytes, total.bytes));
  text += report.against ? against_text(*report.against, rows) : survey_text(report.survey, rows);
  for (const std::string& note : report.notes) text += "note: " + note + "\n";
  return text;
}

}  // namespace pgoloop::report
