#include <fmt/core.h>

#include "parts.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "pgoloop/workflows/coverage.hpp"
#include "render.hpp"

namespace pgoloop::site {
namespace {

Table totals_table(const std::string& name, const std::string& heading,
                   const std::vector<coverage::Totals>& list) {
  Table table(name, {heading, "Functions", "Reached", "Code", "Missed", "Optimized for size"});
  for (const coverage::Totals& each : list) {
    if (table.size() == max_rows) break;
    table.add({code(each.path), count(each.functions), count(each.functions_reached), bytes(each.bytes),
               bytes(each.missed_bytes), bytes(each.cold_bytes)});
  }
  table.is_start_of(list.size());
  return table;
}

Table missed_functions(const coverage::Survey& survey, GenerationId generation, const Links& links) {
  Table table("Missed functions", {"Function", "At", "Code"});
  std::size_t missed = 0;
  for (const coverage::SurveyedFunction& function : survey.functions) {
    if (function.reached || ++missed > max_rows) continue;
    table.add({code(short_name(function.name)),
               place(function.file, function.line, links.source(generation, function.file, function.line)),
               bytes(function.bytes)});
  }
  table.is_start_of(missed);
  return table;
}

}  // namespace

Document coverage_part(const Site& site, const store::Store& store, const store::Generation& generation) {
  const FileLock in_use = store.lock(LockMode::Shared);
  const coverage::Report report = workflows::coverage_of(site.workspace, store, generation, {});
  const coverage::Survey& survey = report.survey;
  const std::vector<Table> tables = {totals_table("Programs", "Program", survey.programs),
                                     totals_table("Folders, by missed code", "Folder", survey.folders),
                                     totals_table("Files, by missed code", "File", survey.files),
                                     missed_functions(survey, generation.id, Links(site))};
  return {{"reached", grouped(survey.total.functions_reached)},
          {"functions", grouped(survey.total.functions)},
          {"code", format_bytes(survey.total.bytes)},
          {"missed", format_bytes(survey.total.missed_bytes)},
          {"cold", format_bytes(survey.total.cold_bytes)},
          {"notes", report.notes},
          {"tables", tables}};
}

std::string coverage_page(const Site& site, const store::Store& store, const store::Generation& generation) {
  return render(site, {"coverage",
                       fmt::format("What the training of generation {} reached", number(generation.id)),
                       {{"coverage", coverage_part(site, store, generation)},
                        {"generation_link", Links(site).generation(generation.id)}}});
}

}  // namespace pgoloop::site
