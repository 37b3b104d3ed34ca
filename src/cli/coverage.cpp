#include "pgoloop/workflows/coverage.hpp"

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/report/coverage.hpp"

namespace pgoloop::cli {

void add_coverage(Command& root) {
  struct Arguments {
    std::string generation = "latest";
    workflows::CoverageRequest request;
    int limit = 10;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("coverage", "Show what the training reached, and what it missed",
                                    "pgoloop coverage latest --program postgres --path src/backend/executor\n"
                                    "pgoloop coverage release --against production.trace.zst");
  command.positional("GEN", arguments->generation, generation_help);
  command.option("--against", "WORK", arguments->request.against,
                 "Show what is hot there and cold here: samples, a profile, a generation, or uploads");
  command.option("--program", "NAME", arguments->request.programs, "Only this output; repeatable");
  command.option("--path", "PATH", arguments->request.paths, "Only this source file or folder; repeatable");
  command.option("-n,--limit", "N", arguments->limit, "Rows in each list (default: 10)");
  command.on_run([arguments](const Globals& globals) {
    const workflows::CoverageRequest& request = arguments->request;
    if (arguments->limit < 1)
      throw bad_input("--limit must be at least 1", "give the number of rows to show");
    if (request.against && !(request.programs.empty() && request.paths.empty()))
      throw bad_input("--against compares all of the work, so it cannot go with --program or --path",
                      "drop one of them");
    const store::Store store(globals.store, store::Purpose::Read);
    const FileLock in_use = store.lock(LockMode::Shared);
    const store::Generation generation = load_generation(store, arguments->generation);
    const coverage::Report report = workflows::coverage_of(globals, store, generation, request);
    Outcome outcome{Document::of(report), report::coverage_text(generation.id, report, arguments->limit)};
    outcome.document.add({{"generation", generation.id}});
    return outcome;
  });
}

}  // namespace pgoloop::cli
