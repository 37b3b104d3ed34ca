// The optimized build, with its inline decisions recorded and, if asked, replayed.
#pragma once

#include "loop.hpp"

namespace pgoloop::pipeline {

struct Optimized {
  Build build;
  OptionSet options;
  std::optional<InlineRecord> inlines;
};

// A replay takes several builds, and this gives the last.
Optimized optimize(const Run& run, const std::optional<StoredProfile>& profile,
                   store::GenerationProducts& products);

}  // namespace pgoloop::pipeline
