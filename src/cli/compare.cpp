// compare and check.
#include "option_flags.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/driver/gate.hpp"
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/report/progress.hpp"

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
  void prepare(driver::Comparer& comparer) const {
    if (budget) comparer.config().bench.budget_seconds = seconds_in("--budget", *budget);
    for (const auto& file : {html, markdown}) {
      if (file) require_output_file(*file);
    }
  }

  driver::Depth depth() const { return html ? driver::Depth::Page : driver::Depth::Screen; }

  Outcome write(Json result) const {
    if (html) replace_file(*html, report::comparison_page(result));
    for (const char* of_the_page : {"flame", "trends"}) result.erase(of_the_page);
    if (result.contains("inlines") && !result["inlines"].is_null())
      std::erase_if(result["inlines"]["sites"].get_ref<Json::array_t&>(),
                    [](const Json& site) { return site.at("change") == "same"; });
    if (markdown) replace_file(*markdown, report::comparison_markdown(result));
    return {result, report::comparison_text(result)};
  }
};

void add_check(Command& root) {
  struct Arguments : Shared {
    driver::GateRequest request{.generation = "latest"};
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command =
      root.subcommand("check", "Hold a generation to the thresholds of [check]; exit 3 if it fails",
                      "pgoloop check latest --promote release --markdown comment.md");
  command.positional("GEN", arguments->request.generation, generation_help);
  command.option("--baseline", "GEN", arguments->request.baseline,
                 "What to compare with (default: [check] baseline, the label to promote, or previous)");
  command.option("--promote", "LABEL", arguments->request.promote, "Move this label to it if it passes");
  arguments->declare(command);
  command.on_run([arguments](const Globals& globals) {
    driver::Comparer comparer(globals.project, globals.store, arguments->overrides, report::Progress());
    arguments->prepare(comparer);
    arguments->request.depth = arguments->depth();
    const driver::GateResult result = check_generation(comparer, arguments->request);
    Outcome outcome = arguments->write(result.document);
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
  command.required("A", arguments->a, "A generation or a profile file");
  command.required("B", arguments->b, "Another");
  arguments->declare(command);
  command.flag("--no-bench", arguments->no_bench, "Do not measure, although [bench] has a command");
  command.flag("--isolate", arguments->isolate,
               "Build each one's source with the other's profile, and say which is to blame");
  command.on_run([arguments](const Globals& globals) {
    driver::Comparer comparer(globals.project, globals.store, arguments->overrides, report::Progress());
    arguments->prepare(comparer);
    const driver::Subject a = comparer.file_or_generation(arguments->a);
    const driver::Subject b = comparer.file_or_generation(arguments->b);
    Json result = comparer.differences(a, b, arguments->depth());
    const bool are_built = !result.at("size").is_null();
    const bool measures = !arguments->no_bench && (arguments->overrides.bench_command ||
                                                   (are_built && !comparer.config().bench.command.empty()));
    if (arguments->isolate) result["isolation"] = comparer.isolate(a, b, measures);
    if (measures) result["speed"] = comparer.speed(a, b);
    return arguments->write(result);
  });
  add_check(root);
}

}  // namespace pgoloop::cli
