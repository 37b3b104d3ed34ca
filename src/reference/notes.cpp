#include "pgoloop/reference/notes.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace pgoloop::reference {
namespace {

constexpr std::size_t max_named = 5;
constexpr std::size_t max_notes = 10;

bool was_compiled_to_assembly(const shim::CommandRecord& command) {
  constexpr std::size_t tail_bytes = 1 << 16;
  if (command.kind != shim::CommandKind::Assemble || command.treatment == shim::Treatment::Plain)
    return false;
  return contains(read_tail(fs::path(command.directory) / command.source, tail_bytes), "clang version ");
}

std::string what_it_lacks(const shim::CommandRecord& command) {
  if (command.is_link()) return "linked by the project's own linker";
  if (!command.left_out_flag.empty()) return "built without " + command.left_out_flag;
  if (has_profile(command.treatment)) return "built without LTO";
  return has_lto(command.treatment) ? "built without the profile" : "built without the profile and LTO";
}

}  // namespace

Strings notes_on_treatments(const shim::TreeLayout& tree, const std::vector<shim::CommandRecord>& commands) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> files;
  for (const shim::CommandRecord& command : commands) {
    if (was_compiled_to_assembly(command)) {
      files[{"built without the profile and LTO", "the project compiles it to assembly first"}].insert(
          printable(unit_of(tree, command)));
    }
    if (!command.why.empty() && command.kind != shim::CommandKind::Assemble)
      files[{what_it_lacks(command), command.why}].insert(printable(unit_of(tree, command)));
  }
  Strings notes;
  std::set<std::string> rest;
  for (const auto& [reason, names] : files) {
    if (notes.size() == max_notes) {
      rest.insert(names.begin(), names.end());
      continue;
    }
    notes.push_back(fmt::format("{}: {} ({})", reason.first,
                                join_first({names.begin(), names.end()}, max_named), reason.second));
  }
  if (!rest.empty())
    notes.push_back("built with only some of pgoloop's flags: " +
                    join_first({rest.begin(), rest.end()}, max_named));
  return notes;
}

}  // namespace pgoloop::reference
