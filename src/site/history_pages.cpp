// The pages that list what a store has.
#include <fmt/core.h>

#include "charts.hpp"
#include "parts.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/store/search.hpp"
#include "render.hpp"

namespace pgoloop::site {
namespace {

constexpr std::int64_t rows_of_a_page = 25;
constexpr std::int64_t generations_in_trends = 100;
constexpr std::size_t max_speed_charts = 12;
constexpr std::size_t max_days_in_chart = 90;

store::Search search_for(const Query& query) {
  return {query.words, (query.page - 1) * rows_of_a_page, rows_of_a_page};
}

template <typename Id>
Pager pager_of(const Site& site, const std::string& page, const Query& query, const store::Found<Id>& found) {
  const std::int64_t before = search_for(query).offset;
  const std::int64_t last = before + std::ssize(found.page);
  Pager pager = pager_for(site, page, {}, query, last < found.in_all);
  if (!found.page.empty())
    pager.where = fmt::format("{} to {} of {}", before + 1, last, grouped(found.in_all));
  return pager;
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

Table job_table(const std::string& name, const std::vector<store::JobRecord>& jobs, const store::Store& store,
                const Links& links) {
  Table table(name, {"Job", "State", "Kind", "Created (UTC)", "Generation", "Detail"});
  for (const store::JobRecord& job : jobs) {
    const std::optional<GenerationId> made = generation_of(store, job.id);
    table.add({Cell(std::to_string(number(job.id)), links.job(job.id)), status(job.state), job.kind,
               report::time_text(job.created_at),
               made ? Cell(std::to_string(number(*made)), links.generation(*made)) : Cell(),
               job.error ? first_line(job.error->what()) : ""});
  }
  table.is_one_page();
  return table;
}

}  // namespace

std::string generations_page(const Site& site, const store::Store& store, const Query& query) {
  const Links links(site);
  const store::Found<GenerationId> found = search_generations(store, search_for(query));
  Table table("Generations",
              {"Generation", "Status", "Recipe", "Labels", "Created (UTC)", "Source", "Code", "Detail"});
  for (const GenerationId id : found.page) {
    const store::Generation generation = load_generation(store, id);
    const bool is_built = generation.products.build_directory.has_value();
    table.add({Cell(std::to_string(number(id)), links.generation(id)), status(name_of(generation.status)),
               generation.origin.recipe, join(generation.labels, ", "),
               report::time_text(generation.created_at), code(report::revision_text(generation.origin)),
               is_built ? bytes(generation.products.report.code_bytes()) : Cell(),
               first_line(generation.error.value_or(""))});
  }
  table.is_one_page();
  const std::optional<GenerationId> latest = find_generation(store, "latest");
  const std::vector<store::JobRecord> unfinished = unfinished_jobs(store);
  return render(site, {.name = "generations",
                       .title = "Generations",
                       .content = {{"generations", table},
                                   {"pager", pager_of(site, "./", query, found)},
                                   {"is_first_page", query.page == 1 && query.words.empty()},
                                   {"unfinished", job_table("Now", unfinished, store, links)},
                                   {"latest", latest},
                                   {"before", latest ? success_before(store, *latest) : std::nullopt}},
                       .is_live = !unfinished.empty()});
}

std::string jobs_page(const Site& site, const store::Store& store, const Query& query) {
  const store::Found<JobId> found = search_jobs(store, search_for(query));
  std::vector<store::JobRecord> jobs;
  for (const JobId id : found.page) {
    if (const auto job = find_job(store, id)) jobs.push_back(*job);
  }
  return render(site, {.name = "jobs",
                       .title = "Jobs",
                       .content = {{"jobs", job_table("Jobs", jobs, store, Links(site))},
                                   {"pager", pager_of(site, "jobs", query, found)},
                                   {"is_first_page", query.page == 1 && query.words.empty()}},
                       .is_live = !unfinished_jobs(store).empty()});
}

std::string trends_page(const Site& site, const store::Store& store) {
  const Links links(site);
  const std::vector<SpeedSeries> series = all_series(recent_speeds(store, max_speeds));
  std::vector<Chart> speeds;
  if (const auto chart = chart_over_reference(store, generations_in_trends, links)) speeds.push_back(*chart);
  for (const SpeedSeries& each : series | std::views::take(max_speed_charts))
    speeds.push_back(speed_chart(each, links));
  return render(site, {"trends",
                       "Trends",
                       {{"speeds", speeds},
                        {"has_more_speeds", series.size() > max_speed_charts},
                        {"history", history_charts(store, generations_in_trends, links)},
                        {"generations", generations_in_trends}}});
}

std::string samples_page(const Site& site, const store::Store& store) {
  const std::vector<store::UploadDay> days = upload_days(store);
  Table table("Uploads", {"Day (UTC)", "Sampled", "Generation", "Uploads", "Samples", "Not used yet"});
  std::map<std::string, std::int64_t> samples_by_day;
  std::int64_t pending = 0;
  for (const store::UploadDay& day : days) {
    if (samples_by_day.size() < max_days_in_chart || samples_by_day.contains(day.day))
      samples_by_day[day.day] += day.samples;
    pending += day.pending;
    if (table.size() == max_rows) continue;
    const Cell generation = day.generation ? Cell(std::to_string(number(*day.generation)),
                                                  Links(site).generation(*day.generation))
                                           : Cell();
    table.add({day.day, code(day.binaries), generation, count(day.uploads), count(day.samples),
               count(day.pending)});
  }
  table.is_start_of(days.size());
  Chart chart{"Samples on each of the last days that had any", Unit::Count};
  for (const auto& [day, samples] : samples_by_day)
    chart.points.push_back({.label = day,
                            .value = static_cast<double>(samples),
                            .words = day + ": " + counted(samples, "sample")});
  return render(
      site,
      {"samples",
       "Production samples",
       {{"uploads", table}, {"chart", chart}, {"pending", pending > 0 ? counted(pending, "upload") : ""}}});
}

}  // namespace pgoloop::site
