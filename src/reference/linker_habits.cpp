// The part of Guidance that keeps what a project relies on in GNU ld, and that lld or LTO would change in
// silence.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "object_symbols.hpp"
#include "pgoloop/reference/guidance.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/patterns.hpp"

namespace pgoloop::reference {

namespace {

using shim::CommandRecord;

// Of "--name=VALUE", "--name VALUE" and, for a name of one letter, "-nVALUE".
Strings values_of(const CommandRecord& link, const Strings& options) {
  Strings values;
  std::string before;
  for (const std::string& word : shim::as_linker_words(link.argv)) {
    for (const std::string& option : options) {
      const std::string joined = option.size() == 2 ? option : option + "=";
      if (word.starts_with(joined) && word != option) values.push_back(word.substr(joined.size()));
      if (before == option) values.push_back(word);
    }
    before = word;
  }
  return values;
}

// lld also wraps the calls within the file that defines a symbol. GNU ld does not.
bool relies_on_gnu_wrap(const LinkGraph& graph, std::size_t link) {
  const Strings wrapped = values_of(graph.commands()[link], {"--wrap", "-wrap"});
  return !wrapped.empty() && std::ranges::any_of(graph.links().at(link).compiles, [&](std::size_t compile) {
    const ObjectSymbols symbols = read_object_symbols(graph.commands()[compile].output);
    return std::ranges::any_of(wrapped,
                               [&](const std::string& name) { return symbols.self_used.contains(name); });
  });
}

// The patterns for objects and archives in a link's scripts. Under LTO, the objects have other names.
Strings files_in_scripts(const CommandRecord& link) {
  constexpr std::size_t max_script_bytes = 1 << 20;
  Strings patterns;
  for (const std::string& script : values_of(link, {"-T", "--script"})) {
    std::string text = read_head(fs::path(link.directory) / script, max_script_bytes);
    std::ranges::replace_if(text, [](char c) { return contains("\r\n\t(){};,:\"", {&c, 1}); }, ' ');
    for (const fs::path word : split(text, ' ')) {
      if (matches_any({"*.o", "*.a"}, word) && word.stem() != "*") patterns.push_back(word.filename());
    }
  }
  return patterns;
}

bool has(const std::vector<SymbolHash>& symbols, SymbolHash symbol) {
  return std::ranges::count(symbols, symbol) > 0;
}

}  // namespace

void Guidance::respect_linker(std::size_t link) {
  const CommandRecord& command = graph_.commands()[link];
  const std::string name = fs::path(command.output).filename();
  const Resolution resolution = resolve(inputs_.of(command), imports_[link]);
  const bool used_lld = contains(join(command.given, " "), "lld");
  if (!used_lld && relies_on_gnu_wrap(graph_, link))
    keep_own_linker(choices_, link, "lld gives --wrap another meaning in " + name);
  if (!used_lld && resolution.passed_archive) {
    keep_own_linker(
        choices_, link,
        fmt::format("for {}, lld would go back to {} for a symbol that the project's linker finds later",
                    name, resolution.passed_archive->filename().string()));
  }
  if (!has_lto_) return;
  for (const ObjectSummary* object : resolution.objects) {
    if (!object->ordered_sections.empty()) ordered_[link].push_back(object);
  }

  const Strings patterns = files_in_scripts(command);
  if (patterns.empty()) return;
  Commands named;
  for (const auto& [archive, members] : graph_.archives()) {
    if (matches_any(patterns, archive)) named.insert(members.begin(), members.end());
  }
  for (const std::size_t compile : graph_.links().at(link).direct) {
    if (!named.contains(compile) && !matches_any(patterns, graph_.commands()[compile].output)) continue;
    reduce(choices_[compile], without_lto(choices_[compile].treatment),
           "the linker script of " + name + " names the object");
  }
}

// A library's call of its own function goes to another output's function of that name, unless it is inlined.
void Guidance::keep_overrides(const Products& products) {
  std::map<std::string, Commands> exporters;
  for (const Product& product : products.binaries) {
    const Commands links = graph_.links_of(product.file, product.fingerprint);
    if (links.empty()) continue;
    for (const auto& [name, symbol] : product.interface.symbols) {
      if (!symbol.is_weak && !symbol.is_data)
        exporters[name.substr(0, name.find('@'))].insert(*links.begin());
    }
  }
  std::erase_if(exporters, [](const auto& entry) { return entry.second.size() < 2; });
  for (const auto& [name, links] : exporters) {
    const SymbolHash symbol = hash_of_symbol(name);
    std::set<fs::path> sources;
    Commands at_risk;
    for (const std::size_t link : links) {
      Commands definers;
      bool is_called = false;
      for (const std::size_t compile : graph_.links().at(link).compiles) {
        const CommandRecord& command = graph_.commands()[compile];
        const InputFile& object = inputs_.at(command.output);
        if (object.member_with.contains(symbol)) {
          definers.insert(compile);
          sources.insert((fs::path(command.directory) / command.source).lexically_normal());
        }
        is_called = is_called || (!object.members.empty() && has(object.members.front().needed, symbol));
      }
      const bool is_library =
          std::ranges::count(shim::as_linker_words(graph_.commands()[link].argv), "-shared") > 0;
      if (is_library && is_called) at_risk.merge(definers);
    }
    if (sources.size() < 2) continue;
    for (const std::size_t compile : at_risk)
      reduce(choices_[compile], without_lto(choices_[compile].treatment),
             "another output may override its " + printable(name));
  }
}

// lld puts what LTO makes after all other objects. So an object with a constructor must not be bitcode if one
// that comes after it is not.
Guidance::Choices Guidance::with_order_kept() const {
  Choices choices = choices_;
  const bool honours_no_lto = !all_turn_lto_off();
  const auto bitcode_of = [&](std::size_t link, const ObjectSummary& object) -> std::optional<std::size_t> {
    for (const std::size_t compile : graph_.compiles_in(object.id)) {
      const CommandRecord& command = graph_.commands()[compile];
      const bool is_left_out = is_left_out_of_lto_(command) ||
                               (honours_no_lto && std::ranges::count(command.argv, "-fno-lto") > 0);
      const bool is_bitcode =
          command.kind == shim::CommandKind::Compile && has_lto(choices[compile].treatment) && !is_left_out;
      if (is_bitcode && graph_.links().at(link).direct.contains(compile)) return compile;
    }
    return std::nullopt;
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const auto& [link, objects] : ordered_) {
      std::set<std::string> in_later_machine_code;
      for (const ObjectSummary* object : llvm::reverse(objects)) {
        const std::set<std::string>& sections = object->ordered_sections;
        const auto shared = std::ranges::find_first_of(sections, in_later_machine_code);
        if (const std::optional<std::size_t> compile = bitcode_of(link, *object)) {
          if (shared == sections.end()) continue;
          reduce(choices[*compile], without_lto(choices[*compile].treatment),
                 fmt::format("its entries in {} must stay before those of a file without LTO",
                             printable(*shared)));
          has_changed = true;
        }
        in_later_machine_code.insert(sections.begin(), sections.end());
      }
    }
  }
  return choices;
}

}  // namespace pgoloop::reference
