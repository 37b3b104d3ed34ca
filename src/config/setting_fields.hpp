// Settings as the members of a JSON document, by the table of settings.
#pragma once

#include "pgoloop/config/settings.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop::config {

// Reads or writes one setting's value at `place`.
void walk_value(Fields place, const Setting& setting);
Document value_of(const Setting& setting, Fields::Mode mode = Fields::Mode::Write);

// A plan, nested as in pgoloop.toml.
struct PlanFields {
  enum class Form {
    // All of it, to be read again.
    Exact,
    // As `options` in a generation's JSON, where "llvm" lists every LLVM option that the settings come to.
    // Format 1 had only this form, with fewer members.
    Shown,
  };

  Plan& plan;
  Form form = Form::Exact;

  void fields(Fields& field);
};

Strings spelled(const std::vector<LlvmOption>& options);

}  // namespace pgoloop::config
