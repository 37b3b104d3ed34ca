#include <fmt/core.h>

#include "loop.hpp"
#include "pgoloop/audit/audit.hpp"

namespace pgoloop::driver {

void audit_stage(Loop& loop) {
  const shim::TreeLayout tree{loop.store().stage_directory(loop.build->stage)};
  const auto shown = [&](const fs::path& file) -> std::string {
    for (const fs::path& root : {tree.source(), tree.build(), loop.project()}) {
      if (const auto inside = relative_inside(file, root)) return *inside;
    }
    return file;
  };
  const auto work = [&](const StagePlace&) {
    const audit::Findings findings = audit::audit(shim::read_commands(tree.commands()));
    Json unprofiled = Json::array();
    Strings notes;
    for (const audit::Unprofiled& input : findings.unprofiled) {
      unprofiled.push_back({{"file", shown(input.file)}, {"objects", input.objects}});
      notes.push_back(
          fmt::format("{} ({}) was linked but not compiled through pgoloop, so it is not optimized",
                      shown(input.file), counted(input.objects, "object")));
    }
    return store::StageOutput{{{"summary", counted(findings.links, "link")},
                               {"notes", notes},
                               {"report", {{"audit", {{"without_profile", unprofiled}}}}}}};
  };
  loop.job.stage({.kind = "audit", .name = "audit", .inputs = number(loop.build->stage), .work = work});
}

}  // namespace pgoloop::driver
