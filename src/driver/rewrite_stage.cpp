#include <algorithm>

#include "post_link.hpp"

namespace pgoloop::driver {

store::FinishedStage rewrite_stage(Loop& loop, const std::string& name, const Json& inputs,
                                   const Rewrite& rewrite) {
  const Build before = *loop.build;
  const auto tree_of = [&](store::StageId stage) { return loop.store().stage_directory(stage) / "build"; };
  const auto work = [&](const StagePlace& place) {
    std::vector<fs::path> paths;
    for (const BuiltBinary& binary : before.binaries) paths.push_back(binary.path);
    const fs::path tree = tree_of(place.id);
    mirror_tree(before.directory, tree, paths);
    store::StageOutput output{{{"children_may_skip_exit", Json::array()}}};
    rewrite(place, tree, output);
    for (const fs::path& path : paths)
      output.result["outputs"].push_back(describe(buildsys::Output{
          path, inspect_binary(tree / path).value(), hash_file(tree / path), fs::file_size(tree / path)}));
    return output;
  };
  const auto still_valid = [&](const store::FinishedStage& earlier) {
    return std::ranges::all_of(binaries_of(earlier), [&](const BuiltBinary& binary) {
      return loop.files.hash(tree_of(earlier.id) / binary.path) == binary.hash;
    });
  };
  store::FinishedStage stage =
      loop.job.stage({"rewrite", name, Json::array({name, number(before.stage), inputs}), still_valid, work});
  loop.build = {stage.id, tree_of(stage.id), before.options, binaries_of(stage)};
  return stage;
}

void make_final(Loop& loop, const store::FinishedStage& rewritten) {
  loop.job.products().build_directory = loop.build->directory;
  loop.job.products().report["outputs"] = rewritten.result.at("outputs");
}

void strip_stage(Loop& loop) {
  const fs::path unstripped = loop.build->directory.lexically_relative(loop.store().root());
  const std::vector<BuiltBinary> binaries = loop.build->binaries;
  make_final(loop,
             rewrite_stage(loop, "strip", {},
                           [&](const StagePlace& place, const fs::path& tree, store::StageOutput& output) {
                             for (const BuiltBinary& binary : binaries) {
                               const fs::path debug_file = tree / (binary.path.string() + ".debug");
                               fs::remove(debug_file);
                               PostLink{loop.toolchain, place.log, place.tick}.strip(tree / binary.path,
                                                                                     debug_file);
                             }
                             output.result["summary"] = counted(binaries.size(), "debug file");
                             output.result["report"] = {{"unstripped_dir", unstripped}};
                           }));
}

}  // namespace pgoloop::driver
