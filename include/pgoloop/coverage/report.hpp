#pragma once

#include "pgoloop/coverage/gaps.hpp"
#include "pgoloop/coverage/survey.hpp"

namespace pgoloop::coverage {

struct Against {
  std::string name;
  Gaps gaps;

  void fields(auto& field) {
    field("name", name);
    field("untrained", gaps.untrained);
    field("unknown", gaps.unknown);
    field("ambiguous", gaps.ambiguous);
    field("gaps", gaps.gaps);
  }
};

// What `pgoloop coverage` prints (docs/training.md).
struct Report {
  Survey survey;
  std::optional<Against> against;
  Strings notes;

  void fields(auto& field) {
    survey.fields(field);
    field("against", against);
    field("notes", notes);
  }
};

}  // namespace pgoloop::coverage
