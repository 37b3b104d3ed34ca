#include <fmt/core.h>

#include "charts.hpp"
#include "parts.hpp"
#include "pgoloop/compare/profiles.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/stage_log.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/report/risks.hpp"
#include "pgoloop/report/time_shares.hpp"
#include "pgoloop/store/search.hpp"
#include "pgoloop/support/sorting.hpp"
#include "render.hpp"

namespace pgoloop::site {
namespace {

using store::Generation;

Table output_table(const Report& report) {
  Table table("Outputs", {"Output", "File", "Code", "Functions", "Reached in training"});
  std::map<fs::path, Reach> reach;
  for (const Reach& each : report.reach.value_or(std::vector<Reach>())) reach[each.path] = each;
  const Strings left_out = report.left_out_of_training.value_or(Strings());
  std::vector<Binary> outputs = without_copies(report.outputs);
  stable_sort_by(outputs, std::greater<>(), [&](const Binary& each) {
    return std::pair(reach[each.path].functions_reached, each.bytes);
  });
  for (const Binary& output : outputs) {
    const Reach& its = reach[output.path];
    const bool is_left_out = std::ranges::count(left_out, output.path.string()) > 0;
    Cell unreached = its.path.empty() ? Cell() : figure(0, "never ran");
    if (is_left_out) unreached = figure(0, "left out of training");
    table.add({code(output.path), bytes(output.bytes), bytes(output.sections.total()),
               its.functions ? count(*its.functions) : Cell(),
               its.functions ? count(its.functions_reached) : unreached});
  }
  return table;
}

std::vector<Table> training_tables(const Report& report) {
  Table samples("Samples", {"Workload", "Collector", "Runs", "Samples", "Density", "Enough"});
  for (const SamplingReport& each : report.sampling.value_or(std::vector<SamplingReport>()))
    samples.add({each.workload, each.collector, count(each.runs), count(each.samples), count(each.density),
                 status(each.dense ? "dense" : "thin")});
  Table stale("The stalest functions", {"Function", "Share of the profile", "Cause"});
  for (const StaleShare& each : report.staleness.value_or(StalenessReport()).worst)
    stale.add({code(each.function), share(each.share), name_of(each.cause)});
  return {samples, stale};
}

Table check_table(const Report& report) {
  Table table("Checks", {"Check", "Result", "Finding"});
  if (const auto& audit = report.audit) {
    table.add({"Both LTO phases got the same profile and options", status(name_of(audit->status)),
               audit->summary()});
    for (const AuditMismatch& each : audit->mismatches)
      table.add(
          {code(each.name), status(each.allowed ? "allowed" : "failed"), each.explanation + "; " + each.fix});
  }
  if (const auto& verify = report.verify) {
    table.add({"It is the same program as the project's own build", status(name_of(verify->status)),
               verify->summary()});
    for (const reference::Difference& each : verify->differences)
      table.add({code(each.name), status(each.allowed ? "allowed" : "failed"),
                 join({each.finding, each.cause, each.fix}, "; ")});
  }
  return table;
}

Table fact_table(const Generation& generation, const std::optional<Plan>& plan) {
  Table table("How it was made", {"What", "Value"});
  table.add({"Source", code(report::revision_text(generation.origin))});
  table.add({"Compiler",
             code(generation.origin.toolchain.clang + ", version " + generation.origin.toolchain.version)});
  if (const auto& directory = generation.products.build_directory) table.add({"Build", code(*directory)});
  if (const auto& profile = generation.products.profile)
    table.add({"Profile", code(profile->hash.hex + " (" + name_of(profile->kind) + ")")});
  table.is_one_page();
  if (!plan) return table;
  for (const collect::Workload& workload : plan->workloads) table.add({"Workload", code(workload.command)});
  for (const LlvmOption& option : plan->llvm_options()) table.add({"LLVM option", code(option.spelled())});
  for (const std::string& line : split(config::recipe_lines({}, *plan), '\n'))
    table.add({"Setting", code(line)});
  return table;
}

Document time_part(const collect::TimeShares& time, const RuntimeSettings& settings) {
  std::vector<Document> shares;
  for (std::size_t kind = 0; kind < collect::code_kinds; ++kind)
    shares.push_back(
        {{"label", report::label_of(collect::CodeKind(kind))}, {"share", percent(time.shares.at(kind))}});
  return {{"shares", shares},
          {"advice", report::advice_on(time, settings)},
          {"memory", format_bytes(time.peak_memory_bytes)}};
}

Table speed_table(const store::Store& store, const Generation& generation, const Links& links) {
  const GenerationId id = generation.id;
  Table table("Measured speed", {"Against", "Gain", "Benchmark"});
  if (const auto& speed = generation.products.report.speed_over_reference)
    table.add({Cell("the project's own build", links.comparison("reference", id)), gain(speed),
               code(speed->command)});
  std::set<GenerationId> listed = {id};
  for (const auto& [a, b, speed] : recent_speeds(store, max_speeds)) {
    const GenerationId other = a == id ? b : a;
    if ((a != id && b != id) || !listed.insert(other).second) continue;
    const std::string name = std::to_string(number(other));
    table.add({Cell("generation " + name, links.comparison(name, id)),
               gain(a == id ? reversed(speed) : speed), code(speed.command)});
  }
  return table;
}

std::vector<Cell> actions_for(const store::Store& store, const Generation& generation, const Links& links) {
  std::vector<Cell> actions;
  if (const auto job = job_of(store, generation.id))
    actions.emplace_back(fmt::format("Job {}", number(*job)), links.job(*job));
  if (!generation.succeeded()) return actions;
  if (generation.products.report.reference)
    actions.emplace_back("Compare with the project's own build",
                         links.comparison("reference", generation.id));
  if (const auto earlier = success_before(store, generation.id))
    actions.emplace_back(fmt::format("Compare with generation {}", number(*earlier)),
                         links.comparison(std::to_string(number(*earlier)), generation.id));
  if (generation.products.profile)
    actions.emplace_back("Download the profile", fmt::format("v1/profiles/{}", number(generation.id)));
  return actions;
}

// What it is doing or why it stopped, and what each stage has printed.
Document course_of(const store::Store& store, const Generation& generation, const Links& links) {
  std::vector<Document> logs;
  Document last_log = Document::null();
  for (const store::StageUse& use : generation.stages) {
    last_log = log_end(store, use.stage, use.name, links);
    if (last_log != Document::null()) logs.push_back(last_log);
  }
  Document course = {{"logs", logs}};
  std::optional<std::string> running;
  if (generation.status == store::GenerationStatus::Running && !generation.stages.empty()) {
    running = engine::progress_of(store, generation.stages.back().stage);
    course.add({{"progress",
                 Document{{"stage", generation.stages.back().name}, {"line", running}, {"log", last_log}}}});
  }
  if (generation.error)
    course.add(
        {{"error", Document{{"message", generation.error}, {"hint", generation.hint}, {"log", last_log}}}});
  course.add({{"stages", stage_table(generation.stages, links, running, generation.status)}});
  return course;
}

// These take seconds for a large program, so the daemon's page fetches them afterwards.
Document slow_parts(const Site& site, const store::Store& store, const Generation& generation) {
  const store::GenerationProducts& products = generation.products;
  const bool has_coverage = products.profile && products.build_directory;
  const bool has_inlines = products.report.inlines.has_value();
  Document parts = {{"has_coverage", has_coverage},
                    {"has_inlines", has_inlines},
                    {"coverage_link", Links(site).about("coverage", generation.id)},
                    {"inlines_link", Links(site).about("inlines", generation.id)}};
  if (site.medium == Medium::Daemon) return parts;
  if (has_coverage) parts.add({{"coverage", coverage_part(site, store, generation)}});
  if (has_inlines) parts.add({{"inlines", inlines_part(site, store, generation, {})}});
  return parts;
}

}  // namespace

std::string generation_page(const Site& site, const store::Store& store, const Generation& generation) {
  const Links links(site);
  const Report& report = generation.products.report;
  const std::optional<Plan> plan = config::plan_of(generation);
  const bool is_running = generation.status == store::GenerationStatus::Running;
  const Strings risks = generation.succeeded() ? report::risks_of(generation) : Strings();
  Document content = {{"generation", generation.id},
                      {"status", status(name_of(generation.status))},
                      {"labels", generation.labels},
                      {"recipe", generation.origin.recipe},
                      {"created", report::time_text(generation.created_at)},
                      {"is_running", is_running},
                      {"is_built", generation.products.build_directory.has_value()},
                      {"code", format_bytes(report.code_bytes())},
                      {"cost", cost_of(generation)},
                      {"actions", actions_for(store, generation, links)},
                      {"risks", risks},
                      {"has_risks", !risks.empty()},
                      {"notes", report.notes},
                      {"has_notes", !report.notes.empty()},
                      {"outputs", output_table(report)},
                      {"speeds", speed_table(store, generation, links)},
                      {"checks", check_table(report)},
                      {"training", training_tables(report)},
                      {"facts", fact_table(generation, plan)}};
  content.add(course_of(store, generation, links));
  if (report.time) content.add({{"time", time_part(*report.time, plan.value_or(Plan()).runtime)}});
  if (!is_running) content.add(slow_parts(site, store, generation));
  if (const auto& stored = generation.products.profile; stored && !is_running) {
    const profile::Profile flat{store.checked_object(report.flat_profile.value_or(stored->hash)),
                                stored->kind};
    content.add({{"flame", flame_part(compare::flame_of(flat, compare::Sides::A), "the")}});
  }
  return render(site,
                {"generation", fmt::format("Generation {}", number(generation.id)), content, is_running});
}

}  // namespace pgoloop::site
