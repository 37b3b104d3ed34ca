#include "pgoloop/reference/guidance.hpp"

#include <algorithm>

#include "pgoloop/support/patterns.hpp"

namespace pgoloop::reference {
namespace {

using shim::Advice;
using shim::CommandKind;
using shim::CommandRecord;
using shim::Treatment;

bool has_word(const Strings& words, std::string_view word) {
  return std::ranges::count(words, word) > 0;
}

bool lacks_c_library(const CommandRecord& link) {
  const Strings words = shim::as_linker_words(link.argv);
  if (has_word(words, "-lc") || shim::is_partial_link(link)) return false;
  return link.kind == CommandKind::DirectLink || has_word(words, "-nostdlib") ||
         has_word(words, "-nodefaultlibs") || has_word(words, "-nolibc");
}

// Other compiles read it, and clang refuses one that was made at another level than theirs.
bool is_precompiled(const CommandRecord& command) {
  const std::string extension = fs::path(command.output).extension();
  return command.exit_status == 0 && (extension == ".pch" || extension == ".gch" || extension == ".pcm");
}

}  // namespace

void reduce(Advice& advice, Treatment lesser, const std::string& why) {
  if (advice.treatment == lesser) return;
  advice.treatment = lesser;
  advice.why = why;
}

Guidance::Guidance(LinkGraph graph, const Products& products, const OptionSet& options)
    : graph_(std::move(graph)),
      choices_(graph_.commands().size(), {.treatment = Treatment::Plain}),
      is_left_out_of_lto_(products.is_left_out_of_lto),
      has_lto_(options.lto != Lto::None) {
  for (const Product& product : products.binaries) add_product(product, options);
  for (const std::size_t compile : graph_.rewritten()) {
    Advice& advice = choices_[compile];
    if (options.lto != Lto::None)
      reduce(advice, without_lto(advice.treatment), "another tool rewrites the object");
  }
  if (options.lto != Lto::None) keep_overrides(products);
  Commands linked;
  for (const auto& [position, link] : graph_.links()) {
    respect_link(position, options);
    linked.insert(link.compiles.begin(), link.compiles.end());
  }

  // A static library that no link takes is still the project's to ship, and gains from the profile.
  const bool is_final = options.instrumentation == Instrumentation::None;
  for (const shim::ObjectId& object : products.archived) {
    for (const std::size_t compile : graph_.compiles_in(object)) {
      choices_[compile].is_fat |= matches_any(options.fat_libraries, fs::path(object.file).filename());
      if (linked.contains(compile) || !is_final || !options.profile) continue;
      choices_[compile].treatment = options.lto == Lto::Fat ? Treatment::Full : Treatment::Archived;
    }
  }
  for (std::size_t position = 0; position < choices_.size(); ++position) {
    if (is_precompiled(graph_.commands()[position])) choices_[position].treatment = Treatment::Full;
  }
}

void Guidance::add_product(const Product& product, const OptionSet& options) {
  for (const std::size_t link : graph_.links_of(product.file, product.fingerprint)) {
    const bool has_no_counters =
        options.instrumentation != Instrumentation::None && lacks_c_library(graph_.commands()[link]);
    if (!has_no_counters) {
      choices_[link] = {.needed_libraries = product.interface.needed_libraries,
                        .executable_stack = product.interface.executable_stack};
    }
    for (const std::size_t compile : graph_.links().at(link).compiles) {
      if (choices_[compile].treatment == Treatment::Plain) choices_[compile].treatment = Treatment::Full;
    }
    for (const std::string& symbol : product.interface.imports) imports_[link].insert(hash_of_symbol(symbol));
    if (product.wants_own_linker) keep_own_linker(choices_, link, "[build] own_linker");
  }
}

// What any link needs of its objects holds for them, also if that link makes no output.
void Guidance::respect_link(std::size_t link, const OptionSet& options) {
  const CommandRecord& command = graph_.commands()[link];
  const LinkGraph::Link& inputs = graph_.links().at(link);
  const std::string name = fs::path(command.output).filename();
  const auto is_changed = [&](std::size_t compile) {
    return choices_[compile].treatment != Treatment::Plain;
  };
  if (std::ranges::none_of(inputs.compiles, is_changed)) return;

  if (options.instrumentation != Instrumentation::None && lacks_c_library(command)) {
    for (const std::size_t compile : inputs.compiles)
      reduce(choices_[compile], Treatment::Plain,
             "counters need the C library, and " + name + " is linked without it");
  } else if (command.kind == CommandKind::DirectLink && options.lto != Lto::None) {
    for (const std::size_t compile : inputs.direct)
      reduce(choices_[compile], without_lto(choices_[compile].treatment), "clang does not link " + name);
  } else if (command.kind == CommandKind::Link) {
    respect_linker(link);
  }
}

void Guidance::keep_own_linker(Choices& choices, std::size_t link, const std::string& why) const {
  reduce(choices[link], Treatment::NoLto, why);
  for (const std::size_t compile : graph_.links().at(link).direct)
    reduce(choices[compile], without_lto(choices[compile].treatment), why);
}

std::vector<Advice> Guidance::guide() const {
  const Choices choices = with_order_kept();
  std::map<std::string, Advice> by_key;
  std::set<std::string> disputed;
  for (std::size_t position = 0; position < choices_.size(); ++position) {
    const CommandRecord& command = graph_.commands()[position];
    const Advice& choice = choices[position];
    for (const std::string& key : command.keys) {
      const auto [entry, is_new] = by_key.try_emplace(key, choice);
      Advice& advice = entry->second;
      const bool is_fat = advice.is_fat || choice.is_fat;
      const bool is_disputed =
          (advice.treatment == Treatment::Plain) != (choice.treatment == Treatment::Plain);
      if (advice.treatment == Treatment::Plain || (!is_disputed && choice.treatment != Treatment::Full))
        advice = choice;
      advice.is_fat = is_fat;
      if (is_disputed && command.is_link()) advice.only_with_changed_objects = true;
      // The very same compile, run twice, is changed if either run feeds an output.
      if (is_disputed && key != command.keys.front()) disputed.insert(key);
    }
  }
  std::vector<Advice> guide;
  for (const auto& [key, advice] : by_key) {
    if (!disputed.contains(key)) guide.emplace_back(advice).key = key;
  }
  return guide;
}

Commands Guidance::changed_compiles() const {
  Commands compiles;
  for (std::size_t position = 0; position < choices_.size(); ++position) {
    if (graph_.commands()[position].kind == CommandKind::Compile &&
        choices_[position].treatment != Treatment::Plain)
      compiles.insert(position);
  }
  return compiles;
}

bool Guidance::all_turn_lto_off() const {
  const Commands compiles = changed_compiles();
  return compiles.size() > 1 && std::ranges::all_of(compiles, [&](std::size_t compile) {
           return has_word(graph_.commands()[compile].argv, "-fno-lto");
         });
}

}  // namespace pgoloop::reference
