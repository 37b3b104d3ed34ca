#pragma once

#include "pgoloop/audit/audit.hpp"
#include "pgoloop/model/audit.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Checks, from the commands that a build really ran, that prelink and postlink were told the same.
struct AuditBuild {
  static constexpr const char* kind = "audit";
  using Output = Audit;

  const Setup& setup;
  const Build& build;
  const OptionSet& options;  // that it was built with

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

// Files are named from the first of `roots` that they are in.
Audit judge(const audit::Findings& findings, const Strings& allowed, const std::vector<fs::path>& roots);

// For audit::Auditor, which has to know what a -fprofile-use flag names.
std::optional<ProfileKind> kind_of_profile(const fs::path& clang, const fs::path& file);

}  // namespace pgoloop::stages
