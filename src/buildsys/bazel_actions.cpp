#include "bazel_actions.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <unordered_map>

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/json_fwd.hpp"

namespace pgoloop::buildsys {
namespace {

using Ids = std::vector<int>;
using Index = std::unordered_map<int, const Json*>;

class Graph {
 public:
  explicit Graph(const std::string& aquery) : document_(Json::parse(aquery)) {
    for (const auto& [name, index] : {std::pair{"artifacts", &artifacts_},
                                      {"pathFragments", &fragments_},
                                      {"depSetOfFiles", &sets_},
                                      {"configuration", &configurations_}}) {
      for (const Json& item : list(name)) (*index)[item.at("id")] = &item;
    }
    for (const Json& action : list("actions")) {
      for (const int output : action.value("outputIds", Ids())) makers_[output] = &action;
    }
  }

  std::vector<BazelAction> needed_for(const Strings& files) {
    const std::set<std::string> wanted(files.begin(), files.end());
    std::set<int> top_targets;
    for (const Json& action : list("actions")) {
      if (std::ranges::none_of(action.value("outputIds", Ids()),
                               [&](int output) { return wanted.contains(path_of(output)); }))
        continue;
      top_targets.insert(action.at("targetId").get<int>());
      visit(action);
    }
    // The data and the libraries that they run with.
    for (const Json& action : list("actions")) {
      const bool gathers_runfiles =
          action.at("mnemonic") == "Middleman" || action.at("mnemonic") == "RunfilesTree";
      if (gathers_runfiles && top_targets.contains(action.at("targetId"))) visit(action);
    }
    return std::move(needed_);
  }

 private:
  const Json& list(const char* name) const {
    static const Json none = Json::array();
    return document_.contains(name) ? document_.at(name) : none;
  }

  std::string path_of(int artifact) const {
    std::string path;
    for (int id = artifacts_.at(artifact)->at("pathFragmentId"); id != 0;
         id = fragments_.at(id)->value("parentId", 0))
      path.insert(0, fragments_.at(id)->at("label").get<std::string>() + (path.empty() ? "" : "/"));
    return path;
  }

  Ids inputs_of(const Json& action, std::set<int>& seen_sets) const {
    Ids inputs;
    for (Ids open = action.value("inputDepSetIds", Ids()); !open.empty();) {
      const Json& set = *sets_.at(open.back());
      const bool is_new = seen_sets.insert(open.back()).second;
      open.pop_back();
      if (!is_new) continue;
      std::ranges::copy(set.value("directArtifactIds", Ids()), std::back_inserter(inputs));
      std::ranges::copy(set.value("transitiveDepSetIds", Ids()), std::back_inserter(open));
    }
    return inputs;
  }

  void visit(const Json& action) {
    if (configurations_.at(action.at("configurationId"))->value("isTool", false) ||
        !visited_.insert(&action).second)
      return;
    BazelAction needed{action.at("mnemonic"), action.value("arguments", Strings())};
    // Compiles share large sets of headers, which are walked once. The rest must see all their inputs.
    std::set<int> own_sets;
    for (const int input : inputs_of(action, needed.is_compile() ? header_sets_ : own_sets)) {
      if (needed.is_link()) needed.inputs.push_back(path_of(input));
      if (makers_.contains(input)) visit(*makers_.at(input));
    }
    const int primary = action.value("primaryOutputId", 0);
    for (const int output : action.value("outputIds", Ids()))
      needed.outputs.insert(output == primary ? needed.outputs.begin() : needed.outputs.end(),
                            path_of(output));
    needed_.push_back(std::move(needed));
  }

  Json document_;
  Index artifacts_;
  Index fragments_;
  Index sets_;
  Index configurations_;
  Index makers_;
  std::set<const Json*> visited_;
  std::set<int> header_sets_;
  std::vector<BazelAction> needed_;
};

}  // namespace

std::optional<std::string> BazelAction::value_of(std::string_view prefix) const {
  for (const std::string& word : std::views::reverse(argv)) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return std::nullopt;
}

std::vector<BazelAction> needed_actions(const std::string& aquery, const Strings& wanted_files) {
  return Graph(aquery).needed_for(wanted_files);
}

std::optional<shim::CommandRecord> record_of(const BazelAction& action, const fs::path& directory) {
  using shim::CommandKind;
  if (action.argv.empty()) return std::nullopt;
  shim::CommandRecord record{.directory = directory,
                             .argv = action.argv,
                             .first_appended = action.argv.size(),
                             .output = directory / action.outputs.front()};
  if (const auto merged = action.value_of("-Wl,-plugin-opt,obj-path=")) {
    record.kind = CommandKind::Assemble;
    record.output = directory / *merged;
    return record;
  }
  if (!action.is_compile() && !action.is_backend() && !action.is_link()) return std::nullopt;
  const shim::CompilerCall call = shim::parse_call({action.argv.begin() + 1, action.argv.end()});
  if (const shim::Argument* level = call.last(shim::Role::Level)) record.level = level->flag;
  const shim::Argument* source = call.last(shim::Role::Source);
  if (action.is_compile() && source == nullptr && !call.has(shim::Role::Assembly)) return std::nullopt;
  if (source != nullptr) record.source = *source->value;
  record.kind = source != nullptr ? CommandKind::Compile : CommandKind::Assemble;
  if (action.is_backend()) record.kind = CommandKind::Backend;
  if (action.is_link()) record.kind = CommandKind::Link;
  return record;
}

}  // namespace pgoloop::buildsys
