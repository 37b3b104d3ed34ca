#include <fmt/format.h>

#include <map>

#include "generated_text.hpp"
#include "pgoloop/reference/differences.hpp"

namespace pgoloop::reference {

namespace {

// A source and its object, from the root of the tree.
using Compile = std::pair<std::string, std::string>;

// A pair of names that is used twice is a probe's, and is left out.
std::map<Compile, Strings> flags_in(const shim::TreeLayout& tree) {
  std::map<Compile, Strings> flags;
  std::vector<Compile> repeated;
  for (shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (command.is_link()) continue;
    const Compile compile = {unit_of(tree, command), fs::path(command.output).lexically_relative(tree.root)};
    if (!flags.try_emplace(compile, std::move(command.given)).second) repeated.push_back(compile);
  }
  for (const Compile& compile : repeated) flags.erase(compile);
  return flags;
}

std::string shown_flag(const Strings& flags, std::size_t at) {
  constexpr std::size_t max_columns = 100;
  return at < flags.size() ? printable(flags[at].substr(0, max_columns)) : "no further flag";
}

}  // namespace

std::vector<Difference> flag_differences(const Sides& sides) {
  const std::map<Compile, Strings> optimized = flags_in(sides.optimized.tree);
  const std::map<Compile, Strings> again =
      sides.again ? flags_in(sides.again->tree) : std::map<Compile, Strings>();
  std::vector<Difference> found;
  for (const auto& [compile, before] : flags_in(sides.reference.tree)) {
    if (!optimized.contains(compile)) continue;
    const Strings& after = optimized.at(compile);
    const std::optional<std::size_t> at = first_real_difference(before, after);
    if (!at ||
        (again.contains(compile) && is_explained(before, again.at(compile), after, sides.reference_is_old)))
      continue;
    const std::string& source = compile.first;
    found.push_back(
        {DifferenceKind::Flags, source, source,
         fmt::format("the optimized build compiled {} with {}, where the project's own build has {}",
                     printable(source), shown_flag(after, *at), shown_flag(before, *at))});
  }
  return found;
}

}  // namespace pgoloop::reference
