#include "pgoloop/report/inlines.hpp"

#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/inlining/replay_file.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "pgoloop/workflows/inline_advice.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::cli {
namespace {

using store::DecisionOrder;
using workflows::gather;

struct Arguments {
  std::string generation = "latest";
  store::DecisionFilter filter;
  std::optional<std::string> phase;
  std::optional<std::string> inliner;
  std::optional<std::string> outcome;
  std::optional<std::string> export_file;
  int limit = 20;
};

store::DecisionFilter filter_from(const Arguments& arguments) {
  store::DecisionFilter filter = arguments.filter;
  if (arguments.phase) filter.phase = named<LtoPhase>(*arguments.phase, "phase");
  if (arguments.inliner) filter.inliner = named<Inliner>(*arguments.inliner, "inliner");
  if (arguments.outcome)
    filter.inlined = index_of(*arguments.outcome, {"refused", "inlined"}, "outcome") == 1;
  return filter;
}

Outcome export_lines(const DecisionSource& source, GenerationId generation, const std::string& file) {
  std::string text = fmt::format(
      "# What generation {} inlined. Delete or add lines, then: pgoloop run --replay THIS_FILE\n"
      "# To forbid a call, change \"inlined into\" to \"will not be inlined into\".\n"
      "# A call site is FUNCTION:LINE:COLUMN, with LINE counted from the function's first line.\n",
      number(generation));
  std::size_t count = 0;
  source([&](const InlineDecision& decision) {
    if (!inlining::needs_replay_line(decision)) return;
    text += format_line(inlining::replay_line(decision)) + "\n";
    ++count;
  });
  replace_file(file, text);
  return {{{"generation", number(generation)}, {"file", fs::absolute(file)}, {"lines", count}},
          fs::is_regular_file(fs::symlink_status(file))
              ? fmt::format("Wrote {} to {}.\n", counted(count, "decision"), file)
              : ""};
}

std::string nothing_found(const store::Store& store, StageId record, const store::DecisionFilter& filter) {
  const std::string typed = base_of_typed(filter.callee.value_or(filter.caller.value_or("")));
  const auto match = typed.empty() ? std::nullopt : nearest(typed, function_names(store, record));
  return "No decision matches." +
         (match && match != typed ? fmt::format(" Did you mean '{}'?", *match) : "") + "\n";
}

Outcome show(const Arguments& arguments, const Globals& globals) {
  if (arguments.limit < 1) throw bad_input("--limit must be at least 1", "give the number of rows to show");
  const store::DecisionFilter filter = filter_from(arguments);
  const store::Store store(globals.store, store::Purpose::Read);
  const store::Generation generation = load_generation(store, arguments.generation);
  const InlineRecord& totals = workflows::inlines_of(generation);
  const StageId record = totals.record;
  if (arguments.export_file)
    return export_lines(decisions(store, record, filter), generation.id, *arguments.export_file);

  const report::Decisions hottest =
      gather(decisions(store, record, filter, DecisionOrder::HottestFirst, arguments.limit));
  Outcome outcome{{{"generation", number(generation.id)},
                   {"complete", totals.complete},
                   {"decisions", report::decisions_json(hottest)}},
                  fmt::format("Generation {}: {}, {} inlined.\n", number(generation.id),
                              counted(totals.decisions, "decision"), totals.inlined)};
  for (const std::string& hole : totals.holes) outcome.text += "note: incomplete: " + printable(hole) + "\n";
  if (hottest.empty()) outcome.text += nothing_found(store, record, filter);
  const auto [stayed, suggestions] =
      workflows::advice_on(store, generation, globals.project, filter, arguments.limit);

  if (filter.callee) {
    const auto stories = report::site_stories(gather(decisions(store, record, filter)), arguments.limit);
    outcome.document.add({{"sites", stories}});
    outcome.text += report::stories_text(stories);
  } else {
    outcome.document.add(
        {{"stayed_calls", report::decisions_json(stayed)}, {"preinliner", totals.preinliner}});
    if (!hottest.empty()) outcome.text += "Hottest decisions:\n" + report::decisions_table(hottest);
    if (!stayed.empty()) outcome.text += "Hot calls that stayed calls:\n" + report::decisions_table(stayed);
    if (totals.preinliner) outcome.text += report::preinliner_text(*totals.preinliner);
  }
  outcome.document.add({{"suggestions", suggestions}});
  outcome.text += report::suggestions_text(suggestions);
  return outcome;
}

}  // namespace

void add_inlines(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand(
      "inlines", "Show what was inlined, where, by whom and why",
      "pgoloop inlines latest --callee Parser::next\npgoloop inlines 7 --export decisions.txt");
  command.positional("GEN", arguments->generation, generation_help);
  command.option("--callee", "F", arguments->filter.callee, "Tell the story of each call of this function");
  command.option("--caller", "F", arguments->filter.caller, "Only calls in this function");
  command.option("--file", "PATH", arguments->filter.file, "Only calls in a file whose path ends so");
  command.option("--phase", "PHASE", arguments->phase, "prelink or postlink");
  command.option("--inliner", "NAME", arguments->inliner, "loader, cgscc or early");
  command.option("--outcome", "WORD", arguments->outcome, "inlined or refused");
  command.option("-n,--limit", "N", arguments->limit, "Rows in each list (default: 20)");
  command.option("--export", "FILE", arguments->export_file,
                 "Write all that were inlined, for 'run --replay'");
  command.on_run([arguments](const Globals& globals) { return show(*arguments, globals); });
}

}  // namespace pgoloop::cli
