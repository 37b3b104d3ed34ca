#include <fmt/core.h>

#include "html.hpp"
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/report/jobs.hpp"

namespace pgoloop::report {
namespace {

// `preselected` counts the successful generations from the newest.
std::string chooser(const char* label, const char* name, const std::vector<store::Generation>& generations,
                    std::size_t preselected) {
  std::string options;
  std::size_t position = 0;
  for (const store::Generation& generation : generations) {
    if (!generation.succeeded()) continue;
    options += fmt::format(R"(<option value="{0}"{1}>{0} {2}</option>)", number(generation.id),
                           position == preselected ? " selected" : "",
                           escape(generation.origin.recipe + " " + join(generation.labels, ", ")));
    ++position;
  }
  return fmt::format(R"(<label>{} <select name="{}">{}</select></label>)", label, name, options);
}

std::string charts_for(Topic topic, const Comparison& comparison) {
  if (topic == Topic::Speed)
    return speed_chart(comparison) + R"(<div class="charts">)" + trend_charts(comparison) + "</div>\n";
  if (topic == Topic::Profile) return flame_graph(comparison.profile->flame);
  if (topic == Topic::Size) return size_chart(*comparison.size);
  return "";
}

}  // namespace

std::string comparison_page(const Verdict& verdict) {
  const std::vector<Section> sections = sections_of(verdict, SIZE_MAX);
  std::string body;
  for (const Section& section : sections) {
    body += fmt::format("<h{0}>{1}</h{0}>\n", body.empty() ? 1 : 2, escape(section.title));
    for (const std::string& line : section.lines) body += "<p>" + escape(line) + "</p>\n";
    if (verdict.comparison) body += charts_for(section.topic, *verdict.comparison);
    for (const Table& table : section.tables) body += html_table(table, section.title);
  }
  return html_page("pgoloop: " + sections.front().title, body);
}

std::string history_page(const std::vector<store::Generation>& generations,
                         const std::vector<store::JobRecord>& jobs) {
  return html_page("pgoloop", R"(<h1>pgoloop</h1><form action="compare">)" +
                                  chooser("A", "a", generations, 1) + chooser("B", "b", generations, 0) +
                                  "<button>Compare</button></form><h2>Generations</h2>" +
                                  html_table(generation_rows(generations), "Generations") + "<h2>Jobs</h2>" +
                                  html_table(job_rows(jobs), "Jobs"));
}

}  // namespace pgoloop::report
