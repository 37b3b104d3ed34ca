#pragma once

#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

// Builds the project with its own flags and linker, and our clang. If that fails, it only says so.
struct BuildReference {
  static constexpr const char* kind = "reference";
  using Output = Reference;

  Builder builder;
  // For a second reference: the optimized build that differs from the first.
  std::optional<StageId> in_doubt;

  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Reference& reference) const;
  static Reference predict() { return {Build()}; }
  Reference run(Workplace& place) const;
};

// Runs or reuses the stage, and refreshes its build.
Reference build_reference(engine::Job& job, const BuildReference& stage);

}  // namespace pgoloop::stages
