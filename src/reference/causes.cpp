#include "causes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generated_text.hpp"
#include "pgoloop/shim/compiler_call.hpp"

namespace pgoloop::reference {
namespace {

using shim::CommandRecord;

constexpr const char* exclusion_fix =
    "list the source of what it looks at in no_lto and no_profile under [build]";

Strings only_in(const std::set<std::string>& one, const std::set<std::string>& other) {
  Strings words;
  std::ranges::set_difference(one, other, std::back_inserter(words));
  return words;
}

}  // namespace

std::optional<std::size_t> Causes::Side::link_of(const fs::path& output) const {
  const fs::path file = built.directory / output;
  const Commands links = graph.links_of(file, shim::fingerprint_of(file));
  if (links.empty()) return std::nullopt;
  return *links.begin();
}

// Those of the project, whatever pgoloop added, dropped or moved.
std::set<std::string> Causes::Side::link_flags(const fs::path& output) const {
  const std::optional<std::size_t> link = link_of(output);
  if (!link) return {};
  const CommandRecord& command = graph.commands()[*link];
  std::set<std::string> flags;
  for (const std::string& word : shim::as_linker_words(command.given))
    flags.insert(without_volatile_parts(word));
  return flags;
}

Causes::Causes(const Sides& sides)
    : reference_{sides.reference, LinkGraph(sides.reference.tree)},
      optimized_{sides.optimized, LinkGraph(sides.optimized.tree)},
      other_result_(command_with_another_result()) {}

std::string Causes::command_with_another_result() const {
  std::set<std::pair<std::string, bool>> known;
  for (const CommandRecord& command : reference_.graph.commands()) {
    if (!command.keys.empty()) known.emplace(command.keys.front(), command.exit_status == 0);
  }
  for (const CommandRecord& command : optimized_.graph.commands()) {
    const bool succeeded = command.exit_status == 0;
    if (command.keys.empty() || known.contains({command.keys.front(), succeeded})) continue;
    if (!known.contains({command.keys.front(), !succeeded})) continue;
    return fmt::format("{} {} {} only with pgoloop's flags{}", command.is_link() ? "linking" : "compiling",
                       unit_of(optimized_.built.tree, command), succeeded ? "succeeded" : "failed",
                       succeeded ? "" : ": " + shim::first_error(command.errors));
  }
  return "";
}

const Causes::Definitions& Causes::definitions_in(const fs::path& output) {
  const auto [entry, is_new] = definitions_.try_emplace(output);
  Definitions& definitions = entry->second;
  const std::optional<std::size_t> link = is_new ? reference_.link_of(output) : std::nullopt;
  if (!link) return definitions;
  for (const std::size_t compile : reference_.graph.links().at(*link).compiles) {
    ObjectSymbols symbols = read_object_symbols(reference_.graph.commands()[compile].output);
    symbols.defined.merge(symbols.sections);
    for (const std::string& name : symbols.defined) definitions.compile_of.try_emplace(name, compile);
    definitions.shared_copies.merge(symbols.shared_copies);
  }
  return definitions;
}

LinkFacts Causes::facts_of(const fs::path& output) {
  const std::set<std::string> flags = reference_.link_flags(output);
  return {.have_same_flags = !flags.empty() && flags == optimized_.link_flags(output),
          .may_be_inlined_away = [this, output](const std::string& symbol) {
            return symbol.starts_with("_Z") || definitions_in(output).shared_copies.contains(symbol);
          }};
}

bool Causes::explain_by_link(Difference& difference) const {
  const std::set<std::string> before = reference_.link_flags(difference.file);
  const std::set<std::string> after = optimized_.link_flags(difference.file);
  if (before.empty() || after.empty() || before == after) return false;
  Strings changes;
  if (const Strings lost = only_in(before, after); !lost.empty())
    changes.push_back("without " + join_first(lost, 3));
  if (const Strings added = only_in(after, before); !added.empty())
    changes.push_back("with " + join_first(added, 3));
  difference.cause =
      fmt::format("the project linked it {} this time, after looking at something that pgoloop changed",
                  printable(join(changes, " and ")));
  difference.fix = exclusion_fix;
  return true;
}

void Causes::explain_by_source(Difference& difference) {
  const Definitions& definitions = definitions_in(difference.file);
  const bool is_old_constructor_list =
      difference.name.starts_with(".ctors") || difference.name.starts_with(".dtors");
  if (difference.kind == DifferenceKind::Library || is_old_constructor_list ||
      !definitions.compile_of.contains(difference.name)) {
    difference.cause = is_old_constructor_list ? "lld does not run the functions listed there, as GNU ld does"
                                               : "lld or LTO treats it otherwise than the project's linker, "
                                                 "or a source tests for pgoloop's flags";
    difference.fix = fmt::format("list {} in own_linker under [build]", difference.file.string());
    return;
  }
  const CommandRecord& compile = reference_.graph.commands()[definitions.compile_of.at(difference.name)];
  const std::string unit = unit_of(reference_.built.tree, compile);
  const fs::path source = fs::path(compile.directory) / compile.source;
  if (fs::is_regular_file(source) && file_contains(source, "__LLVM_INSTR_PROFILE_")) {
    difference.cause = unit + " defines it, and tests a macro that the profile's flags set";
    difference.fix = fmt::format("list {} in no_profile under [build]", unit);
  } else {
    difference.cause = unit + " defines it, and LTO removes or inlines what it sees no outside use for";
    difference.fix = fmt::format("mark it __attribute__((used)), or list {} in no_lto under [build]", unit);
  }
}

void Causes::explain(Difference& difference) {
  const bool is_in_binary = !is_about_files(difference.kind);
  if (is_in_binary && explain_by_link(difference)) return;
  if (is_in_binary && other_result_.empty()) return explain_by_source(difference);
  difference.cause = other_result_;
  if (other_result_.empty())
    difference.cause =
        "a step of the build looks at an object, which is now LLVM bitcode, or at a program that pgoloop "
        "changed";
  difference.fix = exclusion_fix;
}

}  // namespace pgoloop::reference
