#include "pgoloop/compare/profiles.hpp"

#include <algorithm>
#include <cmath>

#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::compare {
namespace {

constexpr std::size_t max_flame_depth = 48;
constexpr double least_shift = 0.0005;

using Shares = std::map<std::string, Shift>;

// The same for an instrumented and a sampled function.
std::string common_name(const std::string& name) {
  return bare_name(name.substr(name.rfind(';') + 1));
}

Strings path_of(const FunctionRecord& function) {
  Strings path;
  for (const std::string& frame : split(replace_all(function.context, " @ ", "\n"), '\n'))
    path.push_back(common_name(frame.substr(0, frame.rfind(':'))));
  path.push_back(common_name(function.name));
  return path;
}

bool has_contexts(const profile::Profile& profile) {
  bool found = false;
  if (is_sampled(profile.kind))
    for_each_function(profile, [&](const FunctionRecord& function) { found |= !function.context.empty(); });
  return found;
}

std::vector<Shift> greatest(const Shares& shares, std::size_t most) {
  std::vector<Shift> shifts;
  for (const auto& [name, shift] : shares) {
    if (std::abs(shift.b - shift.a) >= least_shift) shifts.push_back({name, shift.a, shift.b});
  }
  std::ranges::sort(shifts, std::greater<>(), [](const Shift& shift) { return std::abs(shift.b - shift.a); });
  shifts.resize(std::min(shifts.size(), most));
  return shifts;
}

}  // namespace

ProfileChange compare_profiles(const profile::Profile& a, const profile::Profile& b, std::size_t most) {
  ProfileChange change;
  Shares functions;
  Shares contexts;
  const bool by_context = has_contexts(a) && has_contexts(b);
  for (const profile::Profile* side : {&a, &b}) {
    const auto total = static_cast<double>(summarize(*side, 0).total);
    for_each_function(*side, [&](const FunctionRecord& function) {
      if (function.context_sensitive || function.total == 0) return;
      const auto add_to = [&](auto& both) {
        (side == &a ? both.a : both.b) += static_cast<double>(function.total) / total;
      };
      Strings path = by_context ? path_of(function) : Strings{common_name(function.name)};
      add_to(functions[path.back()]);
      if (path.size() > 1) add_to(contexts[join(path, " ")]);
      path.resize(std::min(path.size(), max_flame_depth));
      FlameNode* node = &change.flame;
      add_to(*node);
      for (const std::string& name : path) add_to(*(node = &node->callees[name]));
    });
  }
  for (const auto& [name, shift] : functions) change.function_overlap += std::min(shift.a, shift.b);
  change.functions = greatest(functions, most);
  change.contexts = greatest(contexts, most);
  return change;
}

std::optional<double> overlap_by_llvm(const Toolchain& toolchain, const profile::Profile& a,
                                      const profile::Profile& b) {
  const auto family = [](ProfileKind kind) {
    return kind == ProfileKind::ContextSensitiveIr ? ProfileKind::Ir : kind;
  };
  if (family(a.kind) != family(b.kind)) return std::nullopt;
  const Captured answer = capture({toolchain.tool("llvm-profdata"), "overlap",
                                   is_sampled(a.kind) ? "--sample" : "--instr", a.file, b.file});
  const std::string_view mark =
      is_sampled(a.kind) ? "Whole program profile similarity:" : "Edge profile overlap:";
  const std::size_t at = answer.output.find(mark);
  if (!answer.exit.ok() || at == std::string::npos) return std::nullopt;
  return std::strtod(&answer.output[at + mark.size()], nullptr) / 100;
}

}  // namespace pgoloop::compare
