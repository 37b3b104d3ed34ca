#include "pgoloop/stages/post_link.hpp"

#include <algorithm>

namespace pgoloop::stages {

// Each is defined in the file of its name.
const PostLinkStep& bolt_step();
const PostLinkStep& strip_step();

std::vector<const PostLinkStep*> post_link_steps(const Plan& plan) {
  std::vector<const PostLinkStep*> steps = {&bolt_step(), &strip_step()};
  std::erase_if(steps, [&](const PostLinkStep* step) { return !step->is_enabled(plan); });
  return steps;
}

bool post_link_needs_workloads(const Plan& plan) {
  return std::ranges::any_of(post_link_steps(plan), &PostLinkStep::needs_workloads);
}

Build rewritten_copy(const Build& build, const Workplace& place,
                     const std::function<void(const Binary&, const fs::path& copy)>& rewrite) {
  Build copy{.stage = place.id, .directory = place.directory / "build", .linked_in = build.tree()};
  std::vector<fs::path> paths;
  for (const Binary& binary : build.binaries) paths.push_back(binary.path);
  mirror_tree(build.directory, copy.directory, paths);
  for (const Binary& binary : build.binaries) {
    rewrite(binary, copy.file_of(binary));
    copy.binaries.push_back(read_binary(copy.directory, binary.path));
  }
  return copy;
}

}  // namespace pgoloop::stages
