// Reuses a link's ThinLTO backends, each with its remarks.
//
// lld can cache a backend's object, under a key of its own making. But a hit writes no remarks, prints no
// warnings and is never checked. So lld gets an empty folder for its cache, and the observer library
// answers its lookups from ours. Each backend runs on one thread, which shows whose remarks are whose.
#pragma once

#include "pgoloop/actions/nodes.hpp"

namespace pgoloop::actions {

// A file that every backend reads, and of which only a part bears on each. lld's key does not cover it.
struct SharedInput {
  // What decides that part, from what a backend wrote.
  std::function<std::string(const fs::path& object, const fs::path& remarks)> describe;
  std::function<Hash(std::string_view description)> part_for;
};

struct Backends {
  // Covers all that decides a backend's code and is not in lld's key.
  Hash group;
  // What lld was told its cache is. It is removed afterwards.
  fs::path folder;
  // lld adds ".thin.N.yaml" to this for the remarks of module N. Empty if there are no remarks.
  std::string remarks;
  // Files that the command names, which `group` or lld's key covers.
  Strings known_inputs;
  std::optional<SharedInput> shared_input;
};

struct LinkObservation {
  // As if lld had run every backend: remarks that were restored count as written.
  Observation run;
  std::size_t backends_reused = 0;
  std::vector<NodeWork> on_nodes;
};

LinkObservation observe_link(Command command, const Backends& backends, const Site& site);

}  // namespace pgoloop::actions
