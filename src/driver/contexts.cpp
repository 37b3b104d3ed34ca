#include "contexts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <ranges>
#include "pgoloop/profile/samples.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::driver {
namespace {

constexpr std::size_t max_listed = 20;

Strings names_of(const FunctionRecord& function) {
  Strings names;
  for (const std::string& frame : split(function.context, '@'))
    names.push_back(bare_name(trim(frame.substr(0, frame.rfind(':')))));
  names.push_back(bare_name(function.name));
  return names;
}

}  // namespace

Strings names_of(const std::vector<Frame>& chain, const std::string& callee) {
  Strings names;
  for (const Frame& frame : std::views::reverse(chain)) names.push_back(bare_name(frame.function));
  names.push_back(bare_name(callee));
  return names;
}

Json preinliner_report(const profile::Profile& profile, const std::set<Strings>& inlined_by_loader) {
  if (!is_sampled(profile.kind) || !traits_of(profile).preinlined) return {};
  std::map<Strings, std::uint64_t> asked;
  for_each_context(profile, [&](const profile::SampledContext& context) {
    if (context.should_be_inlined && !context.function.context.empty())
      asked[names_of(context.function)] += context.function.total;
  });
  std::multimap<std::uint64_t, Strings, std::greater<>> missed;
  for (const auto& [names, samples] : asked) {
    if (!inlined_by_loader.contains(names)) missed.emplace(samples, names);
  }
  Json hottest = Json::array();
  for (const auto& [samples, names] : missed) {
    if (hottest.size() < max_listed) hottest.push_back({{"functions", names}, {"samples", samples}});
  }
  return {{"asked", asked.size()}, {"done", asked.size() - missed.size()}, {"not_done", hottest}};
}

void refuse_crashing_lines(const ReplayPlan& plan, const profile::Profile& profile) {
  const inlining::ReplayMode mode = plan.settings.loader.mode;
  if (mode == inlining::ReplayMode::Negative || mode == inlining::ReplayMode::Off ||
      !is_sampled(profile.kind) || traits_of(profile).layout != profile::ContextLayout::Flat) {
    return;
  }
  std::map<Strings, const inlining::ReplayLine*> unseen;
  for (const inlining::ReplayLine& line : plan.lines) {
    if (line.inlined && line.inliner == Inliner::Loader)
      unseen.emplace(names_of(line.chain, line.callee), &line);
  }
  // A context whose outer callers are not inlined becomes one of the inner ones.
  for_each_context(profile, [&](const profile::SampledContext& context) {
    for (Strings names = names_of(context.function); names.size() > 1; names.erase(names.begin()))
      unseen.erase(names);
  });
  if (unseen.empty()) return;
  const inlining::ReplayLine& line = *unseen.begin()->second;
  throw bad_input(fmt::format("{}{}: the flat profile has no context for this call, and having the sample "
                              "loader inline it would crash clang\n  {}",
                              plan.source, line.number > 0 ? fmt::format(":{}", line.number) : "",
                              printable(format_line(line))),
                  "give the line to the cgscc inliner, or use a nested profile (recipe csspgo)");
}

}  // namespace pgoloop::driver
