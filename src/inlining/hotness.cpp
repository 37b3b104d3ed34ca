#include "hotness.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace pgoloop::inlining {
namespace {

// A function of a header is in many objects, and says little about which one a module is.
constexpr std::size_t max_defining_objects = 4;

std::uint64_t whole(double count) {
  return static_cast<std::uint64_t>(std::min(std::round(count), 1.8e19));
}

// A module's texts, as keys.
class Keys {
 public:
  explicit Keys(const ModuleRemarks& module) : module_(module) {
    for (const std::string& text : module.texts) names_.push_back(key_of_name(text));
  }

  NameKey name(TextId text) const { return names_[text]; }
  std::uint64_t call(const Remark& remark) const {
    return key_of_call(name(remark.callee), remark.call.line, remark.call.column);
  }
  ChainKey chain(const Remark& remark) const {
    ChainKey key;
    for (const RemarkFrame& frame : module_.chain_of(remark))
      key = key.then(ChainKey::of_frame(name(frame.function), frame.line, frame.column));
    return key;
  }

 private:
  const ModuleRemarks& module_;
  std::vector<NameKey> names_;
};

// The copies of one call in one function.
template <typename Copy>
struct Copies {
  std::vector<Copy> each;
  std::size_t refusals = 0;

  // A refusal has no chain. The inliner meets each copy in turn, so the refusals get them in turn.
  const Copy* next_refused() { return each.empty() ? nullptr : &each[refusals++ % each.size()]; }
};

}  // namespace

void Hotness::of_prelink(ModuleRemarks& module, ObjectCounts object) {
  const Keys keys(module);
  std::map<std::pair<NameKey, std::uint64_t>, Copies<CallCopy>> copies;
  for (const CallCopy& copy : object.copies) copies[{copy.caller, copy.call}].each.push_back(copy);
  for (Remark& remark : module.remarks) {
    if (remark.hotness || remark.inliner == Inliner::Early || object.defined.empty()) continue;
    if (!counted_.contains(keys.name(remark.caller))) {
      remark.hotness = 0;
      continue;
    }
    Copies<CallCopy>& found = copies[{keys.name(remark.caller), keys.call(remark)}];
    if (remark.inlined) {
      const auto copy = std::ranges::find(found.each, keys.chain(remark).sum, &CallCopy::chain);
      if (copy != found.each.end()) remark.hotness = whole(copy->count);
    } else if (const CallCopy* copy = found.next_refused()) {
      remark.hotness = whole(copy->count);
    }
  }

  const std::size_t index = calls_.size();
  calls_.push_back(std::move(object.calls));
  for (const CountedFunction& function : object.functions)
    definitions_[function.name].push_back({index, function});
  for (const NameKey name : object.defined) {
    std::vector<std::size_t>& objects = defining_objects_[name];
    if (objects.size() <= max_defining_objects) objects.push_back(index);
  }
}

class Hotness::Postlink {
 public:
  Postlink(const Hotness& known, ModuleRemarks& module)
      : known_(known), module_(module), keys_(module), own_object_(find_own_object()) {}

  void fill_in() {
    std::vector<std::optional<double>> per_entry;
    for (const Remark& remark : module_.remarks) per_entry.push_back(follow(remark));
    // Callers are decided after their callees. So going backwards, it is known how often an imported
    // function runs here by the time that its own calls come.
    for (std::size_t i = module_.remarks.size(); i-- > 0;) {
      Remark& remark = module_.remarks[i];
      const double entries = bodies_.at(remark.caller).entries;
      if (!per_entry[i] && entries > 0) continue;
      const double count = per_entry[i].value_or(0) * entries;
      if (!remark.hotness) remark.hotness = whole(count);
      if (remark.inlined && !bodies_.at(remark.callee).is_own) bodies_.at(remark.callee).entries += count;
    }
  }

 private:
  struct Body {
    bool is_own = true;  // else imported, and it runs only where it is inlined
    double entries = 0;
    std::map<std::uint64_t, Copies<OpenCall>> calls;
  };

  // lld does not say which module its remarks are of. But a function that nothing here calls was not
  // imported.
  std::optional<std::size_t> find_own_object() const {
    std::set<TextId> uncalled;
    for (const Remark& remark : module_.remarks) uncalled.insert(remark.caller);
    for (const Remark& remark : module_.remarks) uncalled.erase(remark.callee);
    std::map<std::size_t, int> votes;
    for (const TextId function : uncalled) {
      const auto objects = known_.defining_objects_.find(keys_.name(function));
      if (objects == known_.defining_objects_.end() || objects->second.size() > max_defining_objects)
        continue;
      for (const std::size_t object : objects->second) ++votes[object];
    }
    if (votes.empty()) return std::nullopt;
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  const Definition* definition_of(TextId function, int first_line) const {
    const auto found = known_.definitions_.find(keys_.name(function));
    if (found == known_.definitions_.end()) return nullptr;
    const Definition* first = nullptr;
    for (const Definition& definition : found->second) {
      // Static functions may share a name.
      if (first_line != 0 && definition.function.first_line != first_line) continue;
      if (definition.object == own_object_) return &definition;
      if (first == nullptr) first = &definition;
    }
    return first;
  }

  Body& body_of(TextId function, const SourcePlace& start) {
    const auto [entry, is_new] = bodies_.try_emplace(function);
    Body& body = entry->second;
    const Definition* definition = is_new ? definition_of(function, start.line) : nullptr;
    if (definition == nullptr) return body;
    const CountedFunction& counted = definition->function;
    body.is_own = !own_object_ || definition->object == own_object_;
    if (body.is_own) body.entries = counted.entries;
    for (const OpenCall& call :
         std::span(known_.calls_[definition->object]).subspan(counted.first_call, counted.call_count))
      body.calls[call.call].each.push_back(call);
    return body;
  }

  // Gives how often its call runs for each entry to the caller, and does to the caller what the inliner did.
  std::optional<double> follow(const Remark& remark) {
    Body& caller = body_of(remark.caller, remark.caller_start);
    Copies<OpenCall>& copies = caller.calls[keys_.call(remark)];
    if (!remark.inlined) {
      const OpenCall* copy = copies.next_refused();
      return copy != nullptr ? std::optional(copy->per_entry) : std::nullopt;
    }
    const Body& callee = body_of(remark.callee, remark.callee_start);
    const ChainKey chain = keys_.chain(remark);
    const auto copy =
        std::ranges::find(copies.each, chain.sum, [](const OpenCall& call) { return call.chain.sum; });
    if (copy == copies.each.end()) return std::nullopt;
    const double per_entry = copy->per_entry;
    copies.each.erase(copy);

    std::vector<OpenCall> copied;
    for (const auto& [key, inner] : callee.calls) {
      for (const OpenCall& call : inner.each)
        copied.push_back({key, call.chain.then(chain), call.per_entry * per_entry});
    }
    for (const OpenCall& call : copied) caller.calls[call.call].each.push_back(call);
    return per_entry;
  }

  const Hotness& known_;
  ModuleRemarks& module_;
  Keys keys_;
  std::optional<std::size_t> own_object_;
  std::unordered_map<TextId, Body> bodies_;
};

void Hotness::of_postlink(ModuleRemarks& module) const {
  Postlink(*this, module).fill_in();
}

}  // namespace pgoloop::inlining
