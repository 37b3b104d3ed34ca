#include "pgoloop/stages/contexts.hpp"

#include <ranges>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::stages {
namespace {

constexpr std::size_t max_listed = 20;

// A context reads "main:3 @ parse:1".
CallChain chain_of(const FunctionRecord& function) {
  CallChain chain;
  for (const std::string& frame : split(function.context, '@'))
    chain.push_back(bare_name(trim(frame.substr(0, frame.rfind(':')))));
  chain.push_back(bare_name(function.name));
  return chain;
}

}  // namespace

CallChain chain_of(const std::vector<Frame>& frames, const std::string& callee) {
  CallChain chain;
  for (const Frame& frame : std::views::reverse(frames)) chain.push_back(bare_name(frame.function));
  chain.push_back(bare_name(callee));
  return chain;
}

std::optional<PreinlinerReport> preinliner_report(const profile::Profile& profile,
                                                  const std::set<CallChain>& inlined_by_loader) {
  if (!is_sampled(profile.kind) || !traits_of(profile).preinlined) return std::nullopt;
  std::map<CallChain, std::uint64_t> asked;
  for_each_context(profile, [&](const profile::SampledContext& context) {
    if (context.should_be_inlined && !context.function.context.empty())
      asked[chain_of(context.function)] += context.function.total;
  });
  std::multimap<std::uint64_t, CallChain, std::greater<>> missed;
  for (const auto& [chain, samples] : asked) {
    if (!inlined_by_loader.contains(chain)) missed.emplace(samples, chain);
  }
  PreinlinerReport report{.asked = asked.size(), .done = asked.size() - missed.size()};
  for (const auto& [samples, chain] : missed) {
    if (report.not_done.size() < max_listed) report.not_done.push_back({chain, samples});
  }
  return report;
}

const inlining::ReplayLine* line_without_context(const std::vector<inlining::ReplayLine>& lines,
                                                 const profile::Profile& profile) {
  if (!is_sampled(profile.kind) || traits_of(profile).layout != profile::ContextLayout::Flat) return nullptr;
  std::map<CallChain, const inlining::ReplayLine*> unseen;
  for (const inlining::ReplayLine& line : lines) {
    if (line.inlined && line.inliner == Inliner::Loader)
      unseen.emplace(chain_of(line.chain, line.callee), &line);
  }
  // A context whose outer callers are not inlined becomes a context of the inner ones.
  for_each_context(profile, [&](const profile::SampledContext& context) {
    for (CallChain chain = chain_of(context.function); chain.size() > 1; chain.erase(chain.begin()))
      unseen.erase(chain);
  });
  return unseen.empty() ? nullptr : unseen.begin()->second;
}

}  // namespace pgoloop::stages
