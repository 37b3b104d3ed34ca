// The optimized build, with its inline decisions recorded and, if asked, replayed.
#include <fmt/core.h>

#include <algorithm>

#include "contexts.hpp"
#include "loop.hpp"
#include "pgoloop/inlining/remarks.hpp"
#include "pgoloop/store/inlines.hpp"

namespace pgoloop::driver {
namespace {

constexpr int max_replay_builds = 5;
constexpr std::size_t max_listed = 100;

shim::TreeLayout tree_of(const Loop& loop) {
  return {loop.store().stage_directory(loop.build->stage)};
}

store::StageId inlines_stage(Loop& loop) {
  const shim::TreeLayout tree = tree_of(loop);
  const auto work = [&](const StagePlace& place) {
    std::size_t all = 0;
    std::size_t inlined = 0;
    Strings holes;
    std::set<Strings> by_loader;
    const bool early = has_early_inliner(loop.profile ? std::optional(loop.profile->kind) : std::nullopt);
    add_decisions(loop.store(), place.id, [&](const DecisionVisitor& visit) {
      holes = inlining::read_remarks(tree, shim::read_commands(tree.commands()), early,
                                     [&](const InlineDecision& decision) {
                                       ++all;
                                       inlined += decision.inlined ? 1 : 0;
                                       if (decision.inlined && decision.inliner == Inliner::Loader)
                                         by_loader.insert(names_of(decision.chain, decision.callee));
                                       visit(decision);
                                     });
    });
    Strings notes;
    if (!holes.empty())
      notes.push_back(fmt::format("the record of inline decisions is incomplete: {} ({} in all)",
                                  holes.front(), counted(holes.size(), "hole")));
    holes.resize(std::min(holes.size(), max_listed));
    const auto& used = loop.build->options.profile;
    const Json record = {
        {"record", number(place.id)},
        {"decisions", all},
        {"inlined", inlined},
        {"complete", holes.empty()},
        {"holes", holes},
        {"preinliner", used ? preinliner_report({used->file, used->kind}, by_loader) : Json()}};
    return store::StageOutput{{{"summary", fmt::format("{}, {} inlined", counted(all, "decision"), inlined)},
                               {"notes", notes},
                               {"report", {{"inlines", record}}}}};
  };
  const store::StageId record =
      loop.job
          .stage({.kind = "inlines", .name = "inlines", .inputs = number(loop.build->stage), .work = work})
          .id;
  // They are many times the size of their rows.
  for (const fs::directory_entry& remarks : fs::directory_iterator(tree.remarks())) fs::remove(remarks);
  return record;
}

DecisionSource build_and_record(Loop& loop, const OptionSet& options) {
  build_stage(loop, stage_name(config::StageKind::Optimize), options);
  return options.record_inlines ? decisions(loop.store(), inlines_stage(loop)) : DecisionSource();
}

inlining::Spellings spellings_of(const Loop& loop) {
  inlining::Spellings spellings;
  for (const shim::CommandRecord& command : shim::read_commands(tree_of(loop).commands())) {
    if (command.kind == shim::CommandKind::Compile) spellings.add_object(command.output);
  }
  return spellings;
}

void report_replay(Loop& loop, const inlining::Replay& replay, int builds) {
  const ReplayPlan& plan = *loop.replay;
  Json report = {{"source", plan.source}, {"builds", builds}};
  for (const std::string& status : inlining::status_names) report[status] = 0;
  Json problems = Json::array();
  const auto add = [&](const std::string& status, const inlining::ReplayLine& line, const std::string& why) {
    const std::size_t count = report.value(status, 0U) + 1;
    report[status] = count;
    if (status == "applied" || count > max_listed) return;
    problems.push_back({{"status", status},
                        {"line", line.number > 0 ? Json(line.number) : Json()},
                        {"text", format_line(line)},
                        {"why", why}});
    if (count > 3) return;
    loop.job.note(fmt::format("replay {}{}: {} ({})", status,
                              line.number > 0 ? fmt::format(" at line {}", line.number) : "",
                              printable(format_line(line)), why));
  };
  for (const inlining::LineResult& result : replay.results())
    add(inlining::status_names.at(static_cast<std::size_t>(result.status)), result.line, result.why);
  report["unlisted"] = 0;
  for (const inlining::ReplayLine& line : replay.unlisted()) {
    add("unlisted", line,
        line.inliner == Inliner::Early
            ? "the profile was counted after this inlining; a negative line stops it"
            : "another line has the same key");
  }
  Strings totals;
  for (const char* status : {"applied", "unmatched", "overridden", "broken", "unlisted"})
    totals.push_back(fmt::format("{} {}", report[status].get<std::size_t>(), status));
  loop.job.note("replay: " + join(totals, ", "));
  report["problems"] = problems;
  loop.job.products().report["replay"] = report;
}

void replay_builds(Loop& loop, OptionSet options) {
  const ReplayPlan& plan = *loop.replay;
  if (plan.lines.empty()) loop.job.note(plan.source + " lists no inline decisions");
  if (loop.profile) refuse_crashing_lines(plan, {options.profile->file, options.profile->kind});
  inlining::Replay replay(plan.lines, plan.settings,
                          loop.profile ? std::optional(loop.profile->kind) : std::nullopt);
  for (const std::string& caller : plan.callers) replay.expect_caller(caller);
  if (replay.needs_reference()) {
    const DecisionSource reference = build_and_record(loop, options);
    replay.learn_reference(reference, spellings_of(loop));
  }
  int builds = 0;
  for (bool could_do_better = true; could_do_better && builds < max_replay_builds; ++builds) {
    options.replay = replay.render();
    const DecisionSource made = build_and_record(loop, options);
    could_do_better = replay.review(made, spellings_of(loop));
  }
  report_replay(loop, replay, builds);
}

}  // namespace

void optimize_stages(Loop& loop, bool is_last) {
  note_settings_without_effect(loop);
  if (!loop.settings().inlining.loader && loop.profile && is_sampled(loop.profile->kind)) flatten_stage(loop);
  OptionSet options = common_options(loop);
  options.record_inlines = loop.settings().record_inlines;
  if (loop.settings().bolt.enabled) {
    options.linker_options.emplace_back("--emit-relocs");
    // Else an unreachable block is empty, and llvm-bolt can crash on a jump to one that ends a function.
    options.set(LlvmOption::parse("-trap-unreachable", "[bolt]"));
  }
  if (loop.replay && is_last) {
    replay_builds(loop, options);
  } else {
    build_and_record(loop, options);
  }
  audit_stage(loop);
  // A profile that this run trained fits by construction.
  if (!loop.request.profile && !loop.request.from_uploads) return;
  const Json& report = loop.job.products().report;
  staleness_stage(loop, options.record_inlines
                            ? decisions(loop.store(), report.at("inlines").at("record").get<store::StageId>())
                            : DecisionSource());
}

}  // namespace pgoloop::driver
