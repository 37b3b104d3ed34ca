#pragma once

#include "pgoloop/model/inlines.hpp"
#include "pgoloop/model/training.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Measures how much of a profile no longer fits the code that was built with it.
struct MeasureStaleness {
  static constexpr const char* kind = "staleness";
  using Output = StalenessReport;

  const Build& build;
  StoredProfile profile;
  std::optional<InlineRecord> inlines;

  void key(Key& key) const { key("the build", build.stage); }
  Output run(Workplace& place) const;
};

// Refuses a profile that is another program's, or staler than `max_stale`. Gives a note if one is due.
std::optional<std::string> judge_staleness(const StalenessReport& staleness, std::optional<double> max_stale);

}  // namespace pgoloop::stages
