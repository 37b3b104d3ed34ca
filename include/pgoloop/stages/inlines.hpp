#pragma once

#include "pgoloop/model/inlines.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Reads the remarks that a build left, and stores each inline decision in them.
struct RecordInlines {
  static constexpr const char* kind = "inlines";
  using Output = InlineRecord;

  const Build& build;
  std::optional<StoredProfile> profile;  // the one that it was built with
  Strings only_refusals_of;              // as in ReplayFiles

  void key(Key& key) const { key("the build", build.stage); }
  Output run(Workplace& place) const;
};

// Runs or reuses the stage, and then removes the remarks, which are many times the size of their rows.
InlineRecord record_inlines(engine::Job& job, const RecordInlines& stage);

}  // namespace pgoloop::stages
