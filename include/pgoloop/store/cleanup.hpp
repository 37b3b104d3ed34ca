#pragma once

#include <optional>
#include <vector>

#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

// A generation always stays if it is labelled, if a binary of it was sampled recently, or if a job
// that has not ended names it.
struct Retention {
  // How many successful generations to keep. Unless it is 0, newer failed ones stay too, so that a run
  // can resume them.
  int keep = 5;
  std::optional<double> keep_younger_than_seconds;
  // Above this the oldest go, in spite of the two above, but not the latest.
  std::optional<std::uint64_t> max_bytes;
  double sampled_within_seconds = 30 * 86400;
};

// A small file that holds room for gc, since even removing a row needs some.
void keep_reserve(const fs::path& root);
void release_reserve(const fs::path& root);

std::vector<GenerationId> expired_generations(const Store& store, const Retention& retention);
// Removes these, and all else that nothing uses. Gives the bytes freed. Needs the exclusive lock.
std::uint64_t remove_generations(Store& store, const std::vector<GenerationId>& generations,
                                 const Retention& retention);
// Holds the action cache to `max_cache_bytes`, and to the room that the rest of the store leaves under
// `retention.max_bytes`. Gives the bytes freed.
std::uint64_t shrink_cache(const Store& store, const Retention& retention, std::uint64_t max_cache_bytes);

}  // namespace pgoloop::store
