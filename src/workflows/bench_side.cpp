#include "bench_side.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/config/record.hpp"
#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/stages/programs.hpp"

namespace pgoloop::workflows {
namespace {

// A tree of links to the build's files, with copies of its outputs.
Build mirrored(Build build, const fs::path& folder) {
  std::vector<fs::path> outputs;
  for (const Binary& output : build.binaries) outputs.push_back(output.path);
  mirror_tree(build.directory, folder, outputs);
  build.directory = folder;
  return build;
}

}  // namespace

Build build_of(const Subject& subject) {
  if (!subject.is_built()) {
    throw bad_input(subject.name + " has no build to measure",
                    "make one with 'pgoloop run --profile', or add --no-bench");
  }
  const store::GenerationProducts& products = subject.generation->products;
  require_intact(*products.build_directory, products.report.outputs);
  return {.stage = products.build_stage.value_or(StageId()),
          .directory = *products.build_directory,
          .binaries = products.report.outputs};
}

BenchSide::BenchSide(const BenchContext& context, const Subject& subject, const Build& common)
    : name_(subject.name),
      programs_(context.config.bench.workload.programs),
      account_(collect::account_for(context.config.bench.workload.user)),
      build_(build_of(subject)),
      original_(build_.directory) {
  const collect::Workload& workload = context.config.bench.workload;
  declared_inputs(workload, context.workspace.project);
  const stages::Programs programs(programs_, build_);
  programs.require_outputs();
  // A mirror of the build is as open to the account as the build itself.
  if (account_ && account_->can_use(original_)) fs::permissions(scratch_.path(), fs::perms(0711));
  const bool strips = uses_valgrind(context.config.bench);
  const auto is_common = [&](const Binary& output) {
    return programs.stands_apart(output) &&
           std::ranges::count(common.binaries, output.path, &Binary::path) > 0;
  };
  if (strips || std::ranges::any_of(build_.binaries, is_common))
    build_ = mirrored(build_, scratch_.path() / "build");
  for (const Binary& output : build_.binaries) {
    if (is_common(output)) {
      fs::remove(build_.file_of(output));
      fs::copy_file(common.file_of(output), build_.file_of(output));
    }
    if (strips) capture({context.toolchain.tool("llvm-strip"), "--strip-debug", build_.file_of(output)});
  }

  const Plan plan = config::plan_of(*subject.generation, context.config.plan).value_or(context.config.plan);
  const buildsys::BuildSite site{.settings = plan.build,
                                 .host = context.config.host,
                                 .project = context.workspace.project,
                                 .tree = {context.store.stage_directory(build_.stage)},
                                 .log = scratch_.path() / "log"};
  if (workload.install && !fs::exists(site.tree.commands())) {
    throw bad_input(fmt::format("[bench] has install = true, but {} has no build tree in this store", name_),
                    "make one with 'pgoloop run --profile'");
  }
  deployment_.emplace(site, build_, workload);
}

std::vector<fs::path> BenchSide::folders() const {
  std::vector<fs::path> folders = source::scan_tree(original_).directories_under(original_);
  for (const fs::path& folder : deployment_->folders()) folders.push_back(folder);
  return folders;
}

bool BenchSide::was_used(const FileAccesses& seen) const {
  if (!seen.complete) return true;
  if (programs_.empty()) return !seen.read.empty();
  const std::set<fs::path> opened = deployment_->opened(seen);
  std::set<std::string> ids;
  for (const Binary& output : build_.binaries) {
    // A wrapper script or a run path may lead back from a copy.
    if (opened.contains(output.path) || seen.read.contains(original_ / output.path))
      ids.insert(output.build_id);
  }
  return stages::Programs(programs_, build_).without_counts(ids).empty();
}

}  // namespace pgoloop::workflows
