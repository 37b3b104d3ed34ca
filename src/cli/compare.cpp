// compare and check.
#include "option_flags.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/site/pages.hpp"
#include "pgoloop/workflows/gate.hpp"

namespace pgoloop::cli {
namespace {

struct Shared {
  config::Overrides overrides;
  std::optional<std::string> budget;
  std::optional<std::string> html;
  std::optional<std::string> markdown;

  void declare(Command& command) {
    declare_bench(command, overrides);
    command.option("--budget", "TIME", budget, "Stop measuring after this long (default: 2m)");
    command.option("--html", "FILE", html, "Also write a self-contained page");
    command.option("--markdown", "FILE", markdown, "Also write Markdown, for a pull request");
  }

  // Before minutes of measuring.
  void prepare(workflows::Comparer& comparer) const {
    if (budget) comparer.config().bench.budget_seconds = seconds_in("--budget", *budget);
    for (const auto& file : {html, markdown}) {
      if (file) require_output_file(*file);
    }
  }

  workflows::Depth depth() const { return html ? workflows::Depth::Page : workflows::Depth::Screen; }

  Outcome write(report::Verdict verdict, const Workspace& workspace) const {
    if (html) replace_file(*html, site::comparison_page({workspace, site::Medium::File}, verdict));
    // Only the page lists the call sites that stayed the same.
    if (verdict.comparison && verdict.comparison->inlines) {
      std::erase_if(verdict.comparison->inlines->sites,
                    [](const CallSiteChange& each) { return each.site.change == compare::Change::Same; });
    }
    if (markdown) replace_file(*markdown, report::comparison_markdown(verdict));
    return {Document::of(verdict), report::comparison_text(verdict)};
  }
};

void add_check(Command& root) {
  struct Arguments : Shared {
    workflows::GateRequest request{.generation = "latest"};
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command =
      root.subcommand("check", "Hold a generation to the thresholds of [check]; exit 3 if it fails",
                      "pgoloop check latest --promote release --markdown comment.md");
  command.positional("GEN", arguments->request.generation, generation_help);
  command.option("--baseline", "GEN", arguments->request.baseline,
                 "What to compare with (default: [check] baseline, the label to promote, or previous)");
  command.option("--against", "WORK", arguments->request.against,
                 "For max_untrained: samples, a profile, a generation, or uploads");
  command.option("--promote", "LABEL", arguments->request.promote, "Move this label to it if it passes");
  arguments->declare(command);
  command.on_run([arguments](const Globals& globals) {
    workflows::Comparer comparer(globals, arguments->overrides, report::Progress());
    arguments->prepare(comparer);
    arguments->request.depth = arguments->depth();
    const workflows::GateResult result = check_generation(comparer, arguments->request);
    Outcome outcome = arguments->write({result.comparison, result.report}, globals);
    outcome.error = result.error;
    return outcome;
  });
}

}  // namespace

void add_compare(Command& root) {
  struct Arguments : Shared {
    std::string a;
    std::string b;
    bool no_bench = false;
    bool isolate = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand(
      "compare", "Is B better than A, and why?",
      "pgoloop compare previous latest --bench '\"$PGOLOOP_BUILD/app\" data/other.txt' --html report.html");
  command.required("A", arguments->a,
                   "A generation, a profile file, or reference for the other one's reference build");
  command.required("B", arguments->b, "Another");
  arguments->declare(command);
  command.flag("--no-bench", arguments->no_bench, "Do not measure, although [bench] has a command");
  command.flag("--isolate", arguments->isolate,
               "Build each one's source with the other's profile, and say which is to blame");
  command.on_run([arguments](const Globals& globals) {
    workflows::Comparer comparer(globals, arguments->overrides, report::Progress());
    arguments->prepare(comparer);
    const auto [a, b] = comparer.pair_named(
        arguments->a, arguments->b, std::bind_front(&workflows::Comparer::file_or_generation, &comparer));
    Comparison result = comparer.differences(a, b, arguments->depth());
    const bool can_measure =
        a.is_built() && b.is_built() && !comparer.config().bench.workload.command.empty();
    const bool measures = !arguments->no_bench && (arguments->overrides.bench_command || can_measure);
    if (arguments->isolate) result.isolation = comparer.isolate(a, b, measures);
    if (measures) result.speed = comparer.speed(a, b);
    return arguments->write({result}, globals);
  });
  add_check(root);
}

}  // namespace pgoloop::cli
