// The stages after the optimized build. Each gives a new tree: links to the last one's files, with
// rewritten copies of its binaries.
#pragma once

#include "loop.hpp"

namespace pgoloop::driver {

using Rewrite = std::function<void(const StagePlace&, const fs::path& tree, store::StageOutput&)>;
// The new tree becomes the loop's build.
store::FinishedStage rewrite_stage(Loop& loop, const std::string& name, const Json& inputs,
                                   const Rewrite& rewrite);
void make_final(Loop& loop, const store::FinishedStage& rewritten);

void bolt_stages(Loop& loop);
void strip_stage(Loop& loop);

}  // namespace pgoloop::driver
