#include "first_look.hpp"

#include <fmt/core.h>

#include "pgoloop/stages/programs.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/patterns.hpp"

namespace pgoloop::pipeline {

void take_first_look(const Run& run, const Build& build) {
  const Plan& plan = run.plan();
  for (const collect::Workload& workload : plan.workloads)
    stages::Programs(workload.programs, build).require_outputs(ExitStatus::Refused);
  stages::require_safe_runtime(plan.runtime, build);

  Strings refused = build.linked_archives;
  std::erase_if(refused,
                [&](const std::string& name) { return matches_any(plan.build.fat_libraries, name); });
  if (plan.lto != Lto::Thin || refused.empty()) return;
  constexpr std::size_t max_named = 5;
  Strings all = plan.build.fat_libraries;
  append(all, refused);
  std::string setting = R"(lto = "fat" at the top of pgoloop.toml)";
  if (run.reference.build) {
    setting = fmt::format("fat_libraries = {} under [build]",
                          all.size() > max_named ? R"(["*.a"])" : Document::of(all).text());
  }
  run.job.note(
      fmt::format("'pgoloop install' will refuse {}, which will hold bitcode alone; to install, set {}",
                  printable(join_first(refused, max_named)), setting));
}

}  // namespace pgoloop::pipeline
