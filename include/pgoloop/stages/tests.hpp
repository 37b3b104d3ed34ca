// The project's own tests, which [verify] command runs.
#pragma once

#include "pgoloop/reference/verification.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

struct RunTests {
  static constexpr const char* kind = "test";
  using Output = std::optional<std::string>;  // how they failed

  Builder builder;
  const Build& build;
  bool is_reference = false;

  std::string name() const { return is_reference ? "test:reference" : "test"; }
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Output& failure) const;
  Output run(Workplace& place) const;
};

struct TestVerdict {
  reference::TestResult result = reference::TestResult::Passed;
  std::optional<Error> error;
};

// If they fail, it runs them on the reference too, to tell whose fault that is.
TestVerdict run_tests(engine::Job& job, const RunTests& stage, const std::optional<Build>& reference);

}  // namespace pgoloop::stages
