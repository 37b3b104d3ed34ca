#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/profile/samples.hpp"
#include "pgoloop/workflows/naming.hpp"
#include "profile_probes.hpp"

namespace pgoloop::cli {
namespace {

Outcome describe(const profile::Profile& profile, std::size_t top) {
  const profile::Summary summary = summarize(profile, top);
  std::vector<Document> hottest;
  std::vector<Strings> rows = {{"SHARE", "COUNT", "FUNCTION"}};
  for (const FunctionRecord& function : summary.hottest) {
    const double share = static_cast<double>(function.total) / static_cast<double>(summary.total);
    const std::string name = profile::display_name(function.name);
    hottest.push_back(
        {{"name", function.name}, {"display_name", name}, {"total", function.total}, {"share", share}});
    rows.push_back({fmt::format("{:4.1f}%", 100 * share), std::to_string(function.total), name});
  }
  return {{{"kind", name_of(profile.kind)},
           {"functions", summary.functions},
           {"functions_reached", summary.functions_reached},
           {"total", summary.total},
           {"hottest", hottest}},
          fmt::format("Kind: {}. {} of {} have counts, {} in all.\n{}", name_of(profile.kind),
                      summary.functions_reached, counted(summary.functions, "function"), summary.total,
                      format_table(rows))};
}

Outcome without_counts(ProfileKind kind, const Strings& programs) {
  return {{{"kind", name_of(kind)},
           {"functions", 0},
           {"functions_reached", 0},
           {"total", 0},
           {"hottest", Strings()}},
          fmt::format("The profile has no counts from {}.\n", printable(join(programs, " or ")))};
}

// "main:3 @ parse:1 @ leaf", with readable names.
std::string chain_text(const FunctionRecord& function) {
  std::string chain;
  for (const std::string& frame : split(replace_all(function.context, " @ ", "\n"), '\n')) {
    const std::size_t colon = std::min(frame.rfind(':'), frame.size());
    chain += profile::display_name(frame.substr(0, colon)) + frame.substr(colon) + " @ ";
  }
  return chain + profile::display_name(function.name);
}

void add_contexts(const profile::Profile& profile, std::size_t top, Outcome& outcome) {
  std::multimap<std::uint64_t, profile::SampledContext, std::greater<>> hottest;
  for_each_context(profile, [&](const profile::SampledContext& context) {
    if (context.function.context.empty() || context.function.total == 0) return;
    hottest.emplace(context.function.total, context);
    if (hottest.size() > top) hottest.erase(std::prev(hottest.end()));
  });
  std::vector<Document> contexts;
  std::vector<Strings> rows = {{"COUNT", "INLINE", "CONTEXT"}};
  for (const auto& [total, context] : hottest) {
    contexts.push_back({{"name", context.function.name},
                        {"context", context.function.context},
                        {"total", total},
                        {"should_be_inlined", context.should_be_inlined}});
    rows.push_back(
        {std::to_string(total), context.should_be_inlined ? "yes" : "-", chain_text(context.function)});
  }
  const profile::SampleTraits traits = traits_of(profile);
  const std::uint64_t density = density_of(profile);
  outcome.document.add({{"layout", layout_name(traits.layout)},
                        {"preinlined", traits.preinlined},
                        {"density", density},
                        {"contexts", contexts}});
  outcome.text +=
      fmt::format("Contexts: {}, {}preinlined. Density: {}.\n{}", layout_name(traits.layout),
                  traits.preinlined ? "" : "not ", density, contexts.empty() ? "" : format_table(rows));
}

}  // namespace

void add_profile_show(Command& parent) {
  struct Arguments {
    std::string source = "latest";
    int top = 15;
    Strings programs;
    bool probes = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command = parent.subcommand("show", "Show a profile's kind and its hottest functions",
                                      "pgoloop profile show app.profdata --top 30");
  command.positional("FILE_OR_GEN", arguments->source, "A file or a generation (default: latest)");
  command.option("--top", "N", arguments->top, "How many functions (default: 15)");
  command.option("--program", "NAME", arguments->programs, "Only the counts from this output; repeatable");
  command.flag("--probes", arguments->probes,
               "List the hot probes that prelink duplicated, with their factors");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->top < 0)
      throw bad_input("--top cannot be negative", "give the number of functions to list");
    if (arguments->probes && !arguments->programs.empty())
      throw bad_input("--probes is about the whole build, so it cannot go with --program",
                      "drop one of them");
    if (arguments->probes) return show_probes(arguments->source, arguments->top, globals);
    const Toolchain toolchain = workflows::project_toolchain(globals.project);
    const TemporaryDirectory scratch;
    const auto source = workflows::file_or_generation(globals, arguments->source, "profile file");
    profile::Profile profile = workflows::open_profile(globals, source, toolchain, scratch.path());
    if (!arguments->programs.empty()) {
      const auto part =
          workflows::profile_of_programs(globals, source, arguments->programs, toolchain, scratch.path());
      if (!part) return without_counts(profile.kind, arguments->programs);
      profile = *part;
    }
    Outcome outcome = describe(profile, arguments->top);
    if (is_sampled(profile.kind)) add_contexts(profile, arguments->top, outcome);
    return outcome;
  });
}

}  // namespace pgoloop::cli
