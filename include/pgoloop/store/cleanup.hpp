#pragma once

#include <optional>
#include <vector>

#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

// A labelled generation always stays.
struct Retention {
  // The most recent successful generations. Unless this is 0, failed and interrupted ones that
  // came after them stay too, since the next run goes on from those.
  int keep = 5;
  std::optional<double> keep_younger_than_seconds;
};

std::vector<GenerationId> expired_generations(const Store& store, const Retention& retention);

// Removes these, and all that only they used. Gives the bytes freed. Needs the exclusive lock.
std::uint64_t remove_generations(Store& store, const std::vector<GenerationId>& generations);

}  // namespace pgoloop::store
