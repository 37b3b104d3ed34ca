// Carries out the steps of one call, from the cache where it can, and logs each.
#pragma once

#include "pgoloop/actions/action.hpp"
#include "rewrite.hpp"

namespace pgoloop::shim {

class Runner {
 public:
  Runner(const TreeLayout& tree, const ShimConfig& config, const std::string& call_id);

  // Each gives the exit status.
  int check(Step step) const;
  int run(Step step) const;

  // The level for a link of these files.
  Level level_of(const std::vector<fs::path>& inputs) const;

 private:
  actions::Outcome compile(Step& step) const;
  std::optional<actions::Outcome> compile_in_halves(Step& step) const;
  actions::Outcome front_half(const Step& step) const;
  actions::Outcome compile_whole(Step& step) const;
  actions::Outcome precompile(const Step& step) const;
  actions::Outcome link(Step& step) const;
  actions::Outcome run_unobserved(Strings argv) const;
  Strings behind_ccache(const Strings& command, const Step& step) const;

  void note_results(Step& step, const Strings& missing) const;
  fs::path level_mark(const std::string& name) const;

  const TreeLayout& tree_;
  const ShimConfig& config_;
  actions::Site site_;
  std::string own_extra_files_ = environment_value("CCACHE_EXTRAFILES");
};

}  // namespace pgoloop::shim
