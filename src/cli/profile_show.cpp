#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/driver/profile_source.hpp"

namespace pgoloop::cli {
namespace {

Outcome describe(const profile::Profile& profile, std::size_t top) {
  const profile::Summary summary = summarize(profile, top);
  Json hottest = Json::array();
  std::vector<Strings> rows = {{"SHARE", "COUNT", "FUNCTION"}};
  for (const FunctionRecord& function : summary.hottest) {
    const double share = static_cast<double>(function.total) / static_cast<double>(summary.total);
    const std::string name = profile::display_name(function.name);
    hottest.push_back(
        {{"name", function.name}, {"display_name", name}, {"total", function.total}, {"share", share}});
    rows.push_back({fmt::format("{:4.1f}%", 100 * share), std::to_string(function.total), name});
  }
  return {{{"kind", kind_name(profile.kind)},
           {"functions", summary.functions},
           {"functions_reached", summary.functions_reached},
           {"total", summary.total},
           {"hottest", hottest}},
          fmt::format("Kind: {}. {} of {} have counts, {} in all.\n{}", kind_name(profile.kind),
                      summary.functions_reached, counted(summary.functions, "function"), summary.total,
                      format_table(rows))};
}

}  // namespace

void add_profile_show(Command& parent) {
  struct Arguments {
    std::string source = "latest";
    int top = 15;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = parent.subcommand("show", "Show a profile's kind and its hottest functions",
                                      "pgoloop profile show app.profdata --top 30");
  command.positional("FILE_OR_GEN", arguments->source, "A file or a generation (default: latest)");
  command.option("--top", "N", arguments->top, "How many functions (default: 15)");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->top < 0)
      throw bad_input("--top cannot be negative", "give the number of functions to list");
    const Toolchain toolchain = driver::project_toolchain(globals.project);
    const TemporaryDirectory scratch;
    return describe(driver::open_profile(arguments->source, globals.store, toolchain, scratch.path()),
                    arguments->top);
  });
}

}  // namespace pgoloop::cli
