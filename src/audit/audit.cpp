#include "pgoloop/audit/audit.hpp"

#include <algorithm>

#include "differences.hpp"
#include "link_inputs.hpp"

namespace pgoloop::audit {
namespace {

using shim::CommandKind;
using shim::CommandRecord;

bool has_word_with(const Strings& words, std::string_view part) {
  return std::ranges::any_of(words, [&](const std::string& word) { return contains(word, part); });
}

}  // namespace

class Auditor::State {
 public:
  explicit State(KindOfProfile kind_of) : reader_(expander_, std::move(kind_of)) {}

  void add(const CommandRecord& command) {
    if (command.kind == CommandKind::Link) {
      add_link(command);
    } else if (command.kind == CommandKind::Assemble) {
      tracer_.add_object(command, std::nullopt);
    } else if (has_word_with(command.argv, "-fthinlto-index=")) {
      // A backend that the build runs itself is the postlink of one module.
      Phase backend = reader_.compile(command);
      backend.lto = true;
      compare(command, tracer_.trace({"", command.source}, command.directory), backend);
      tracer_.add_object(command, std::nullopt);
    } else {
      tracer_.add_object(command, compiles_.size());
      compiles_.push_back({source_of(command), reader_.compile(command)});
      findings_.profile_seen |= compiles_.back().phase.profile.has_value();
    }
  }

  void add_exempt(const CommandRecord& command) { tracer_.add_object(command, std::nullopt); }

  Findings findings() const {
    Findings all = findings_;
    all.compiles = compiles_.size();
    for (const auto& [key, group] : groups_) {
      Mismatch& mismatch = all.mismatches.emplace_back(group.mismatch);
      mismatch.prelink.files.assign(group.sources.begin(), group.sources.end());
      mismatch.postlink.files.assign(group.outputs.begin(), group.outputs.end());
    }
    for (const auto& [file, input] : unprofiled_) {
      if (all.profile_seen || !input.compile_seen) all.unprofiled.push_back(input);
    }
    return all;
  }

 private:
  struct Compile {
    fs::path source;
    Phase phase;
  };
  struct Group {
    Mismatch mismatch;
    std::set<fs::path> sources;
    std::set<fs::path> outputs;
  };

  static fs::path source_of(const CommandRecord& command) {
    return (fs::path(command.directory) / command.source).lexically_normal();
  }

  void add_link(const CommandRecord& command) {
    const Strings arguments = expander_.link(command);
    ++findings_.links;
    // It only writes summaries; the backends come as commands of their own.
    if (has_word_with(arguments, "thinlto-index-only")) return;
    compare(command, tracer_.trace(arguments, command.directory), reader_.link(command, arguments));
    // The output of a partial link (-r) has had its postlink.
    tracer_.add_object(command, std::nullopt);
  }

  void compare(const CommandRecord& command, const LinkInputs& inputs, const Phase& postlink) {
    for (const auto& [file, objects] : inputs.unknown) unprofiled_[file] = {file, objects, false};
    std::vector<const Compile*> compiles;
    std::vector<const Phase*> phases;
    for (const std::size_t index : inputs.compiles) {
      const Compile& compile = compiles_[index];
      if (!compile.phase.profile) unprofiled_[compile.source] = {compile.source, 1, true};
      if (!compile.phase.lto) continue;
      compiles.push_back(&compile);
      phases.push_back(&compile.phase);
    }
    findings_.compared_links += phases.empty() ? 0 : 1;
    findings_.profile_seen |= postlink.profile.has_value();
    for (const auto& [index, mismatch] : differences(phases, postlink)) {
      Group& group =
          groups_.try_emplace({mismatch.name, mismatch.prelink.value, mismatch.postlink.value}, mismatch)
              .first->second;
      group.sources.insert(compiles[index]->source);
      group.outputs.insert(command.output);
    }
  }

  Expander expander_;
  PhaseReader reader_;
  LinkTracer tracer_;
  std::vector<Compile> compiles_;
  Findings findings_;
  std::map<Strings, Group> groups_;
  std::map<fs::path, Unprofiled> unprofiled_;
};

Auditor::Auditor(KindOfProfile kind_of) : state_(std::make_unique<State>(std::move(kind_of))) {}

Auditor::~Auditor() = default;

void Auditor::add(const CommandRecord& command) {
  state_->add(command);
}

void Auditor::add_exempt(const CommandRecord& command) {
  state_->add_exempt(command);
}

Findings Auditor::findings() const {
  return state_->findings();
}

}  // namespace pgoloop::audit
