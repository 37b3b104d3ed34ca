#include <fmt/core.h>

#include <algorithm>

#include "loop.hpp"
#include "pgoloop/buildsys/bazel.hpp"
#include "pgoloop/buildsys/build.hpp"
#include "pgoloop/driver/installation.hpp"

namespace pgoloop::driver {
namespace {

Json key_of(const Loop& loop, const OptionSet& options) {
  const buildsys::BuildSettings& build = loop.config.build;
  // Projects bake their own and their build's paths into programs, so neither may have moved.
  return Json::array({loop.project(), loop.store().root(), loop.files.names().hex,
                      loop.toolchain.identity.hex, options.prelink_flags(), options.postlink_flags(),
                      options.replay.files, build.system, build.source, build.preset, build.prepare,
                      build.command, build.targets, build.args, build.build_args, build.startup_args,
                      build.env, build.outputs, buildsys::inherited_build_environment()});
}

bool is_linkable(const Loop& loop, const fs::path& file) {
  return std::ranges::binary_search(loop.files.tree().files, file) && !buildsys::is_code(file);
}

// Training data that the build did not touch becomes links to the originals, so that the copy
// stays current without a rebuild. Not earlier: a build could write through a link.
void link_data(const Loop& loop, const shim::TreeLayout& tree) {
  for (const fs::path& file : loop.files.data()) {
    if (!is_linkable(loop, file)) continue;
    std::error_code already_there;
    fs::create_directories((tree.source() / file).parent_path(), already_there);
    fs::create_symlink(loop.project() / file, tree.source() / file, already_there);
  }
}

buildsys::BuildResult build_through_shim(Loop& loop, const buildsys::BuildRequest& request,
                                         FileAccesses& seen) {
  const shim::TreeLayout& tree = request.tree;
  const buildsys::SourceTree& sources = loop.files.tree();
  const bool in_copy = builds_in_copy(loop.config.build);
  std::vector<fs::path> watched = sources.directories_under(sources.root);
  if (in_copy) {
    copy_tree(sources, tree.source());
    std::ranges::copy(sources.directories_under(tree.source()), std::back_inserter(watched));
  } else {
    fs::create_directory_symlink(sources.root, tree.source());
  }

  AccessWatch watch(watched);
  buildsys::BuildResult built = buildsys::run_build(request);
  seen = watch.finish();
  for (const fs::path& file : loop.files.data()) {
    const fs::path copy = tree.source() / file;
    const bool untouched = seen.complete && !seen.read.contains(copy) && !seen.written.contains(copy);
    if (in_copy && untouched && is_linkable(loop, file)) fs::remove(copy);
  }
  if (in_copy) link_data(loop, tree);
  return built;
}

store::StageOutput build(Loop& loop, const OptionSet& options, const StagePlace& place) {
  const buildsys::BuildRequest request{loop.config.build,
                                       loop.toolchain,
                                       options,
                                       loop.project(),
                                       {place.directory},
                                       shim_program(),
                                       loop.store().cache_directory(),
                                       place.log,
                                       place.tick,
                                       loop.build_session};
  const fs::file_time_type started = file_system_now(place.directory);
  // Bazel's server remembers files without reading them again, so its build rests on them all.
  FileAccesses seen{.complete = false};
  const buildsys::BuildResult built = loop.config.build.system == "bazel"
                                          ? buildsys::run_bazel_build(request)
                                          : build_through_shim(loop, request, seen);
  store::StageOutput output;
  output.dependencies = loop.files.build_dependencies(
      seen, builds_in_copy(loop.config.build) ? request.tree.source() : loop.project(), built.reads, started);
  if (options.profile) output.objects.push_back({options.profile->file.filename()});
  for (const LlvmOption& option : options.llvm) {
    const fs::path file = option.value.value_or("");
    if (file == loop.store().object_path({file.filename()})) output.objects.push_back({file.filename()});
  }
  for (const shim::CommandRecord& command : built.commands) {
    output.commands.push_back(
        {kind_name(command.kind), command.directory, command.argv, command.output, command.seconds});
  }
  const auto count = [&](shim::CommandKind kind) {
    return std::ranges::count(built.commands, kind, &shim::CommandRecord::kind);
  };
  output.result = {{"summary", counted(count(shim::CommandKind::Compile), "compile") + ", " +
                                   counted(count(shim::CommandKind::Link), "link")},
                   {"notes", built.notes},
                   {"outputs", Json::array()},
                   {"children_may_skip_exit", Json::array()}};
  for (const buildsys::Output& binary : built.outputs) {
    output.result["outputs"].push_back(describe(binary));
    if (binary.info.children_may_skip_exit) output.result["children_may_skip_exit"].push_back(binary.path);
  }
  return output;
}

}  // namespace

Json describe(const buildsys::Output& output) {
  Json sections = Json::object();
  for (const std::string name : {"text", "text_hot", "text_split", "text_unlikely"}) {
    const auto found = output.info.text_sizes.find("." + replace_all(name, "_", "."));
    sections[name] = found == output.info.text_sizes.end() ? 0 : found->second;
  }
  // BOLT's name for what it split off, and for the old code, which stays.
  for (const auto& [name, section] :
       {std::pair{".text.cold", "text_split"}, {".bolt.org.text", "text_unlikely"}}) {
    for (const auto& [found, bytes] : output.info.text_sizes)
      sections[section] = sections[section].get<std::uint64_t>() + (found.starts_with(name) ? bytes : 0);
  }
  return {{"path", output.path},
          {"kind", output.info.kind == BinaryKind::Executable ? "executable" : "shared_library"},
          {"bytes", output.size},
          {"hash", output.hash.hex},
          {"build_id", output.info.build_id},
          {"sections", sections}};
}

std::vector<BuiltBinary> binaries_of(const store::FinishedStage& stage) {
  std::vector<BuiltBinary> binaries;
  const Strings skipping_exit = stage.result.at("children_may_skip_exit");
  for (const Json& output : stage.result.at("outputs")) {
    const std::string path = output.at("path");
    binaries.push_back(
        {path, output.at("build_id"), {output.at("hash")}, std::ranges::count(skipping_exit, path) > 0});
  }
  return binaries;
}

void build_stage(Loop& loop, const std::string& name, const OptionSet& options) {
  const auto directory_of = [&](store::StageId stage) {
    return buildsys::build_directory(loop.config.build, {loop.store().stage_directory(stage)});
  };
  const store::FinishedStage stage = loop.job.stage({
      .kind = "build",
      .name = name,
      .inputs = key_of(loop, options),
      .still_valid =
          [&](const store::FinishedStage& earlier) {
            const auto intact = [&](const BuiltBinary& binary) {
              return loop.files.hash(directory_of(earlier.id) / binary.path) == binary.hash;
            };
            return loop.files.unchanged(dependencies_of(loop.store(), earlier.id), {}) &&
                   std::ranges::all_of(binaries_of(earlier), intact);
          },
      .work = [&](const StagePlace& place) { return build(loop, options, place); },
  });
  if (builds_in_copy(loop.config.build)) link_data(loop, {loop.store().stage_directory(stage.id)});
  loop.build = {stage.id, directory_of(stage.id), options, binaries_of(stage)};
  if (name != stage_name(config::StageKind::Optimize)) return;

  store::GenerationProducts& products = loop.job.products();
  products.build_stage = stage.id;
  products.build_directory = loop.build->directory;
  products.report["outputs"] = stage.result.at("outputs");
  products.report["flags"] = {{"prelink", options.prelink_flags()}, {"postlink", options.postlink_flags()}};
}

}  // namespace pgoloop::driver
