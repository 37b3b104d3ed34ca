#include <fmt/core.h>

#include "parts.hpp"
#include "pgoloop/engine/stage_log.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/store/bisections.hpp"
#include "pgoloop/store/search.hpp"
#include "render.hpp"

namespace pgoloop::site {
namespace {

using store::EventKind;

// A stage's start is left out once it has ended.
Table event_table(const std::vector<store::StoredEvent>& events, const store::Store& store,
                  const Links& links) {
  static const Strings states = {"started", "started", "done", "reused", "failed", "note"};
  Table table("What it did", {"Stage", "State", "Time", "Result"});
  std::optional<StageId> stage;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const store::Event& event = events[i].event;
    if (event.kind == EventKind::Started || event.kind == EventKind::Reused) stage = event.stage_id;
    if (event.kind == EventKind::Started || events.size() - i > max_rows) continue;
    const bool is_note = event.kind == EventKind::Note;
    const bool has_log = !is_note && stage && fs::exists(store.stage_log(*stage));
    table.add({Cell(event.stage, has_log ? links.log(*stage) : ""),
               status(states.at(static_cast<std::size_t>(event.kind))),
               is_note ? Cell() : seconds(event.seconds), event.message});
  }
  table.is_one_page();
  if (events.size() > max_rows) table.is_cut();
  return table;
}

// The start of the stage that runs, or that did not succeed.
std::optional<store::Event> unfinished_stage(const std::vector<store::StoredEvent>& events) {
  std::optional<store::Event> started;
  for (const store::StoredEvent& stored : events) {
    if (stored.event.kind == EventKind::Started) started = stored.event;
    if (stored.event.kind == EventKind::Finished || stored.event.kind == EventKind::Reused) started.reset();
  }
  return started;
}

}  // namespace

std::string job_page(const Site& site, const store::Store& store, const store::JobRecord& job) {
  const Links links(site);
  const std::vector<store::StoredEvent> events = events_after(store, job.id, 0);
  const std::optional<GenerationId> generation = generation_of(store, job.id);
  Document content = {{"job", job.id},
                      {"kind", job.kind},
                      {"state", status(job.state)},
                      {"is_queued", job.state == "queued"},
                      {"has_ended", job.finished_at.has_value()},
                      {"created", report::time_text(job.created_at)},
                      {"finished", report::time_text(job.finished_at.value_or(""))},
                      {"generation", generation},
                      {"generation_link", generation ? links.generation(*generation) : ""},
                      {"events", event_table(events, store, links)}};
  const std::optional<store::Event> current = unfinished_stage(events);
  const bool has_stage = current && current->stage_id;
  const Document log =
      has_stage ? log_end(store, *current->stage_id, current->stage, links) : Document::null();
  if (job.error)
    content.add(
        {{"error", Document{{"message", job.error->what()}, {"hint", job.error->hint()}, {"log", log}}}});
  if (current && !job.finished_at) {
    const std::string line = has_stage ? engine::progress_of(store, *current->stage_id) : "";
    content.add({{"progress", Document{{"stage", current->stage}, {"line", line}, {"log", log}}}});
  }
  if (const auto bisection = bisection_of(store, job.id))
    content.add({{"bisection", bisection_part(*bisection, job, links)}});
  return render(site, {"job", fmt::format("Job {}", number(job.id)), content, !job.finished_at});
}

}  // namespace pgoloop::site
