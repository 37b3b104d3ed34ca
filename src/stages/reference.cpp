#include "pgoloop/stages/reference.hpp"

#include "archives.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::stages {

namespace {

// They bear only on how the sources are parsed, so that the later builds can share that.
OptionSet parsing_options(const Plan& plan) {
  return {.lto = plan.lto};
}

}  // namespace

void BuildReference::key(Key& key) const {
  builder.key(key);
  if (in_doubt) key("the optimized build", *in_doubt);
}

Change BuildReference::what_changed(const Earlier& earlier, const Reference& reference) const {
  if (reference.build) return builder.what_changed(earlier, *reference.build);
  // Where the builds after it failed too, the cause may since have been mended outside the project.
  if (builder.setup.retrain || !is_part_of_a_success(earlier.store, earlier.id)) return "it failed last time";
  return builder.what_changed(earlier, {});
}

Reference BuildReference::run(Workplace& place) const {
  const fs::file_time_type started = engine::file_system_now(place.directory);
  buildsys::BuildResult built;
  try {
    built = builder.build(place, parsing_options(builder.setup.plan), {.reach = shim::Reach::None});
  } catch (const Error& error) {
    if (error.status() != ExitStatus::Failed) throw;
    place.traces.dependencies =
        builder.setup.files.build_dependencies({.complete = false}, builder.setup.project(), {}, started);
    place.summarize("failed");
    place.note(
        fmt::format("the reference build, with the project's own flags, failed, so the result cannot be "
                    "verified: {} (see {})",
                    shim::first_error(log_excerpt(place.log)), display_path(place.log)));
    return {.failed = true};
  }
  Build build = builder.conclude(place, built, started);
  if (!in_doubt) build.linked_archives = linked_archives(builder, place);
  return {build};
}

Reference build_reference(engine::Job& job, const BuildReference& stage) {
  Reference reference = job.run(stage);
  if (reference.build) stage.builder.refresh(job, *reference.build);
  return reference;
}

}  // namespace pgoloop::stages
