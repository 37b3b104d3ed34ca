// What an LLVM bug report needs: bitcode, the profile, and commands that run without the project.
#pragma once

#include "pgoloop/model/bisection.hpp"
#include "pgoloop/workflows/comparison.hpp"

namespace pgoloop::workflows {

// Of the files in which the culprits are compiled. False if none is a function or a call, or if the build
// left no commands to repeat.
bool write_bug_report(const store::Store& store, const Subject& bad, const std::vector<Culprit>& culprits,
                      const std::string& test, const fs::path& folder);

}  // namespace pgoloop::workflows
