#include "pgoloop/engine/reasons.hpp"

#include <algorithm>
#include <set>

namespace pgoloop::engine {
namespace {

constexpr std::size_t max_named = 3;

Strings differing(const Key::Hashes& then, const Key::Hashes& now) {
  std::set<std::string> names;
  for (const auto& [name, hash] : then) {
    if (!now.contains(name)) names.insert(name);
  }
  for (const auto& [name, hash] : now) {
    if (!then.contains(name) || then.at(name) != hash) names.insert(name);
  }
  return {names.begin(), names.end()};
}

Strings only_in(const Strings& some, const Strings& others) {
  const std::set<std::string> known(others.begin(), others.end());
  Strings rest;
  std::ranges::copy_if(some, std::back_inserter(rest),
                       [&](const std::string& item) { return !known.contains(item); });
  return rest;
}

Strings list_changes(const Strings& then, const Strings& now) {
  Strings clauses;
  const auto tell = [&](const Strings& items, const std::string& what) {
    if (!items.empty())
      clauses.push_back(join_first(items, max_named) + (items.size() == 1 ? " was " : " were ") + what);
  };
  tell(only_in(now, then), "added");
  tell(only_in(then, now), "removed");
  return clauses;
}

std::string describe(const store::Store& store, const Key::Parts& then, const Key& key) {
  const Key::Parts& now = key.parts();
  const Strings settings = differing(then.settings, now.settings);
  Strings names;
  Strings clauses;
  for (const std::string& name : differing(then.inputs, now.inputs)) {
    const bool is_known_list = key.lists().contains(name) && then.inputs.contains(name) &&
                               !fault_of(store.object_path(then.inputs.at(name)), then.inputs.at(name));
    if (is_known_list) {
      const Strings before = split(read_file(store.object_path(then.inputs.at(name))), '\0');
      append(clauses, list_changes(before, split(key.lists().at(name), '\0')));
    } else if (!key.is_derived(name) || settings.empty()) {
      names.push_back(name);
    }
  }
  const auto is_derived = [&](const std::string& name) { return key.is_derived(name); };
  if (std::ranges::any_of(differing(then.inputs, now.inputs), is_derived)) append(names, settings);
  if (!names.empty()) clauses.push_back(changed(names));
  return join(clauses, "; ");
}

}  // namespace

std::string changed(const Strings& names) {
  return join_first(names, max_named) + " changed";
}

std::string why_key_is_new(const store::Store& store, const std::string& stage_name, const Key& key) {
  std::optional<Key::Parts> nearest;
  std::size_t least = SIZE_MAX;
  for (const std::string& text : recent_inputs_of(store, stage_name)) {
    const auto parts = Document::parse(text).as<Key::Parts>();
    const std::size_t distance = differing(parts.inputs, key.parts().inputs).size() +
                                 differing(parts.settings, key.parts().settings).size();
    if (distance >= least) continue;
    least = distance;
    nearest = parts;
  }
  return nearest ? printable(describe(store, *nearest, key)) : first_run;
}

}  // namespace pgoloop::engine
