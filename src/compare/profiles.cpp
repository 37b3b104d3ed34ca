#include "pgoloop/compare/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "pgoloop/support/process.hpp"
#include "pgoloop/support/sorting.hpp"

namespace pgoloop::compare {
namespace {

constexpr std::size_t max_flame_depth = 48;
constexpr double least_shift = 0.0005;

using Shares = std::map<std::string, Shift>;

// The functions of one profile that have counts, each under its callers.
struct Paths {
  struct Path {
    Strings names;  // the outermost first
    double share = 0;
  };

  explicit Paths(const profile::Profile& profile) {
    double total = 0;
    for_each_function(profile, [&](const FunctionRecord& function) {
      if (function.context_sensitive || function.total == 0) return;
      Path& path = all.emplace_back(Path{.share = static_cast<double>(function.total)});
      for (const std::string& frame : split(replace_all(function.context, " @ ", "\n"), '\n'))
        path.names.push_back(frame.substr(0, frame.rfind(':')));
      path.names.push_back(function.name);
      names.insert(path.names.begin(), path.names.end());
      has_callers |= path.names.size() > 1;
      total += path.share;
    });
    for (Path& path : all) path.share /= total;
  }

  std::vector<Path> all;
  std::set<std::string> names;
  bool has_callers = false;
};

struct FlameNode {
  void add(const Paths& paths, const FunctionLabels& labels, double FlameNode::* side) {
    for (const Paths::Path& path : paths.all) {
      FlameNode* node = this;
      node->*side += path.share;
      for (const std::string& name :
           std::span(path.names).first(std::min(path.names.size(), max_flame_depth))) {
        node = &node->callees[labels[name]];
        node->*side += path.share;
      }
    }
  }

  Flame as_flame(const std::string& name) const {
    constexpr double steps = 1e6;
    Flame flame{name, std::round(a * steps) / steps, std::round(b * steps) / steps};
    for (const auto& [callee, below] : callees) {
      if (below.a + below.b >= 2 * least_flame_share) flame.callees.push_back(below.as_flame(callee));
    }
    stable_sort_by(flame.callees, std::greater<>(), [](const Flame& each) { return each.a + each.b; });
    return flame;
  }

  double a = 0;
  double b = 0;
  std::map<std::string, FlameNode> callees;
};

FlameGraph graph_of(const Paths& a, const Paths& b, const FunctionLabels& labels, Sides sides) {
  FlameNode root;
  root.add(a, labels, &FlameNode::a);
  root.add(b, labels, &FlameNode::b);
  return {sides, a.has_callers, root.as_flame("all")};
}

std::vector<Shift> greatest_first(const Shares& shares) {
  std::vector<Shift> shifts;
  for (const auto& [name, shift] : shares) {
    if (std::abs(shift.b - shift.a) >= least_shift) shifts.push_back({name, shift.a, shift.b});
  }
  std::ranges::sort(shifts, std::greater<>(), [](const Shift& shift) { return std::abs(shift.b - shift.a); });
  return shifts;
}

}  // namespace

bool count_alike(ProfileKind a, ProfileKind b) {
  return a == b || (has_early_inliner(a) && has_early_inliner(b));
}

FlameGraph flame_of(const profile::Profile& profile, Sides side) {
  const Paths paths(profile);
  return graph_of(paths, paths, FunctionLabels({paths.names}), side);
}

ProfileChange compare_profiles(const profile::Profile& a, const profile::Profile& b) {
  const Paths in_a(a);
  const Paths in_b(b);
  const FunctionLabels labels({in_a.names, in_b.names});
  const bool by_context = in_a.has_callers && in_b.has_callers;
  Shares functions;
  Shares contexts;
  for (const auto& [paths, side] : {std::pair{&in_a, &Shift::a}, {&in_b, &Shift::b}}) {
    for (const Paths::Path& path : paths->all) {
      functions[labels[path.names.back()]].*side += path.share;
      if (!by_context || path.names.size() == 1) continue;
      Strings context;
      for (const std::string& name : path.names) context.push_back(labels[name]);
      contexts[join(context, " > ")].*side += path.share;
    }
  }
  ProfileChange change;
  for (const auto& [name, shift] : functions) change.function_overlap += std::min(shift.a, shift.b);
  const bool are_alike = count_alike(a.kind, b.kind);
  if (are_alike) {
    change.functions = greatest_first(functions);
    change.contexts = greatest_first(contexts);
  }
  if (are_alike && in_a.has_callers == in_b.has_callers) {
    change.flames = {graph_of(in_a, in_b, labels, Sides::Both)};
  } else {
    change.flames = {graph_of(in_a, in_a, FunctionLabels({in_a.names}), Sides::A),
                     graph_of(in_b, in_b, FunctionLabels({in_b.names}), Sides::B)};
  }
  return change;
}

std::optional<double> overlap_by_llvm(const Toolchain& toolchain, const profile::Profile& a,
                                      const profile::Profile& b) {
  if (!count_alike(a.kind, b.kind)) return std::nullopt;
  const Captured answer = capture({toolchain.tool("llvm-profdata"), "overlap",
                                   is_sampled(a.kind) ? "--sample" : "--instr", a.file, b.file});
  const std::string_view mark =
      is_sampled(a.kind) ? "Whole program profile similarity:" : "Edge profile overlap:";
  const std::size_t at = answer.output.find(mark);
  if (!answer.exit.ok() || at == std::string::npos) return std::nullopt;
  return std::strtod(&answer.output[at + mark.size()], nullptr) / 100;
}

}  // namespace pgoloop::compare
