// Inline decisions belong to the stage that read them, which is called their record here.
#pragma once

#include <optional>

#include "pgoloop/store/store.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::store {

void add_decisions(Store& store, StageId record, const DecisionSource& decisions);

struct DecisionFilter {
  // As people type them: see is_named().
  std::optional<std::string> callee;
  std::optional<std::string> caller;
  std::optional<std::string> file;  // the end of its path
  std::optional<LtoPhase> phase;
  std::optional<Inliner> inliner;
  std::optional<bool> inlined;
  // Only hot refusals that were the last word. The profile tells the build's own functions from libc's.
  std::optional<Hash> stayed_calls_under;
};

enum class DecisionOrder { AsMade, HottestFirst };

// The source reads the store each time that it is called.
DecisionSource decisions(const Store& store, StageId record, const DecisionFilter& filter = {},
                         DecisionOrder order = DecisionOrder::AsMade, std::int64_t limit = -1);

// One decision for all the copies of each call: the earliest that inlined it, else the last, with the highest
// hotness of any. It has only a site, a callee, an outcome, a phase and a reason, which is much quicker to
// read. The result no longer needs the store.
DecisionSource decisions_by_site(const Store& store, StageId record);

// The base names of the record's functions, to suggest one.
Strings function_names(const Store& store, StageId record);

}  // namespace pgoloop::store
