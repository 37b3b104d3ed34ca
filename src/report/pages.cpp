#include <fmt/core.h>

#include "html.hpp"
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/report/jobs.hpp"

namespace pgoloop::report {
namespace {

std::string chooser(const char* side, const std::vector<store::Generation>& generations, std::size_t chosen) {
  std::string options;
  for (const store::Generation& generation : generations) {
    if (!generation.succeeded()) continue;
    options += fmt::format(R"(<option value="{0}"{1}>{0} {2}</option>)", number(generation.id),
                           chosen-- == 0 ? " selected" : "",
                           escape(generation.origin.recipe + " " + join(generation.labels, ", ")));
  }
  return fmt::format(R"(<label>{} <select name="{}">{}</select></label>)",
                     side == std::string("a") ? "A" : "B", side, options);
}

}  // namespace

std::string comparison_page(const Json& comparison) {
  const std::vector<Section> sections = sections_of(comparison, SIZE_MAX);
  const std::size_t summary = comparison.contains("checks") ? 1 : 0;
  std::string body;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const Section& section = sections[i];
    body += fmt::format("<h{0}>{1}</h{0}>\n", i == 0 ? 1 : 2, escape(section.title));
    for (const std::string& line : section.lines) body += "<p>" + escape(line) + "</p>\n";
    if (i == summary)
      body += speed_chart(comparison) + R"(<div class="charts">)" + trend_charts(comparison) + "</div>\n";
    if (section.title == "Profile") body += flame_graph(comparison.at("flame"));
    if (section.title == "Size") body += size_chart(comparison.at("size"));
    for (const Table& table : section.tables) body += html_table(table, section.title);
  }
  return html_page("pgoloop: " + sections.front().title, body);
}

std::string history_page(const std::vector<store::Generation>& generations,
                         const std::vector<store::JobRecord>& jobs) {
  return html_page("pgoloop", R"(<h1>pgoloop</h1><form action="compare">)" + chooser("a", generations, 1) +
                                  chooser("b", generations, 0) +
                                  "<button>Compare</button></form><h2>Generations</h2>" +
                                  html_table(generation_rows(generations), "Generations") + "<h2>Jobs</h2>" +
                                  html_table(job_rows(jobs), "Jobs"));
}

}  // namespace pgoloop::report
