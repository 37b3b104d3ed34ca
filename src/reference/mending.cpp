// The part of Guidance that answers a build which failed only with pgoloop's flags.
#include <algorithm>

#include "pgoloop/reference/guidance.hpp"
#include "pgoloop/shim/compiler_call.hpp"

namespace pgoloop::reference {
namespace {

using shim::CommandRecord;
using shim::Treatment;

// The file names in a message, and their endings: ThinLTO calls thunk.o "app.lto.thunk.o".
std::set<std::string> names_in(std::string text) {
  std::ranges::replace_if(text, [](char c) { return contains("\n\t/():;,'`\"", {&c, 1}); }, ' ');
  std::set<std::string> names;
  for (const std::string& word : split(text, ' ')) {
    names.insert(word);
    if (contains(word, ".lto.")) names.insert(word.substr(word.rfind(".lto.") + 5));
  }
  return names;
}

bool has_assembly(const CommandRecord& compile) {
  const fs::path source = fs::path(compile.directory) / compile.source;
  return fs::is_regular_file(source) && (file_contains(source, "asm"));
}

// The first word that a message quotes, such as a flag that lld does not know.
std::string quoted_in(const std::string& message) {
  const std::size_t start = message.find('\'');
  const std::size_t end = start == std::string::npos ? start : message.find('\'', start + 1);
  return end == std::string::npos ? "" : message.substr(start + 1, end - start - 1);
}

}  // namespace

bool is_beyond_mending(const std::string& text) {
  return shim::names_machine_fault(text) ||
         std::ranges::any_of(std::array{"Killed", "Terminated", ".sleb128 expression"},
                             [&](const char* sign) { return contains(text, sign); });
}

std::optional<std::size_t> Guidance::link_with(const std::string& key) const {
  std::optional<std::size_t> last;
  for (const auto& [position, link] : graph_.links()) {
    if (graph_.commands()[position].keys == Strings{key}) last = position;
  }
  return last;
}

std::optional<Failure> Guidance::broken_link(const std::vector<CommandRecord>& attempts) const {
  // Probes fail in every build.
  std::multiset<Strings> failed_before;
  for (const CommandRecord& command : graph_.commands()) {
    if (command.is_link() && command.exit_status != 0) failed_before.insert(command.keys);
  }
  for (const CommandRecord& command : attempts) {
    if (!command.is_link() || command.exit_status == 0 || command.treatment == Treatment::Plain) continue;
    if (!failed_before.contains(command.keys) && link_with(command.keys.front()))
      return Failure{command.errors, command.keys.front()};
  }
  return std::nullopt;
}

Commands Guidance::named_in(const std::string& text, const Commands& scope) const {
  const std::set<std::string> names = names_in(text);
  Commands named;
  for (const std::size_t compile : scope) {
    const CommandRecord& command = graph_.commands()[compile];
    if (names.contains(fs::path(command.source).filename()) ||
        names.contains(fs::path(command.output).filename()))
      named.insert(compile);
  }
  if (!named.empty()) return named;
  for (const auto& [archive, members] : graph_.archives()) {
    if (names.contains(archive))
      std::ranges::set_intersection(members, scope, std::inserter(named, named.end()));
  }
  return named;
}

// Those that lose least come first.
std::deque<Guidance::Choices> Guidance::remedies_for(const Failure& failure) const {
  const std::optional<std::size_t> link = failure.link_key ? link_with(*failure.link_key) : std::nullopt;
  const Commands scope = link ? graph_.links().at(*link).compiles : changed_compiles();
  const std::string error = shim::first_error(failure.text);
  const std::string subject =
      link ? "linking " + fs::path(graph_.commands()[*link].output).filename().string() : "the build";
  const std::string why = subject + " fails otherwise, with: " + error;

  std::deque<Choices> remedies;
  const auto add = [&](const Choices& remedy) {
    if (!std::ranges::equal(remedy, choices_, {}, &shim::Advice::treatment, &shim::Advice::treatment))
      remedies.push_back(remedy);
  };
  const auto reduced = [&](const Commands& compiles, Treatment (*lesser)(Treatment)) {
    Choices remedy = choices_;
    for (const std::size_t compile : compiles)
      reduce(remedy[compile], lesser(remedy[compile].treatment), why);
    return remedy;
  };
  const auto plain = [](Treatment) { return Treatment::Plain; };
  const bool counters_are_at_fault =
      contains(failure.text, "__llvm_pr") || contains(failure.text, "clang_rt.profile");

  const Commands named = named_in(failure.text, scope);
  if (!counters_are_at_fault) add(reduced(named, shim::without_lto));
  add(reduced(named, plain));
  if (!link) return remedies;
  if (!counters_are_at_fault) {
    Commands with_assembly = scope;
    std::erase_if(with_assembly,
                  [&](std::size_t compile) { return !has_assembly(graph_.commands()[compile]); });
    if (contains(failure.text, "asm")) add(reduced(with_assembly, shim::without_lto));

    Choices own_linker = choices_;
    for (const auto& [other, inputs] : graph_.links()) {
      const bool has_same_flag =
          std::ranges::count(shim::as_linker_words(graph_.commands()[other].argv), quoted_in(error)) > 0;
      if (other == *link || (has_same_flag && choices_[other].treatment == Treatment::Full))
        keep_own_linker(own_linker, other, why);
    }
    add(own_linker);
  }
  Choices untouched = reduced(scope, plain);
  untouched[*link].treatment = Treatment::Plain;
  add(untouched);
  return remedies;
}

bool Guidance::mend(const Failure& failure) {
  if (is_beyond_mending(failure.text)) return false;
  const std::string signature = failure.link_key.value_or("") + shim::first_error(failure.text);
  if (signature != last_failure_) untried_ = remedies_for(failure);
  last_failure_ = signature;
  if (untried_.empty()) return false;
  choices_ = untried_.front();
  untried_.pop_front();
  return true;
}

void Guidance::turn_lto_off() {
  for (const std::size_t compile : changed_compiles())
    choices_[compile].treatment = without_lto(choices_[compile].treatment);
}

}  // namespace pgoloop::reference
