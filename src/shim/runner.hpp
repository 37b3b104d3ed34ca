// Carries out the steps of one call, from the cache where it can, and logs each.
#pragma once

#include "marks.hpp"
#include "pgoloop/actions/action.hpp"
#include "rewrite.hpp"

namespace pgoloop::shim {

class Runner {
 public:
  Runner(const TreeLayout& tree, const ShimConfig& config, const std::string& call_id);

  // Gives the exit status.
  int check(const Step& step) const;

  // Runs it, and neither prints nor logs anything.
  actions::Outcome attempt(Step& step) const;
  // Prints what it printed and logs it. Gives the exit status.
  int conclude(Step& step, const actions::Outcome& outcome) const;

  // What clang's driver says of a call before it runs anything, such as that an argument is unused.
  std::string driver_diagnostics(const Rewriter& rewriter) const;

 private:
  actions::Outcome compile(Step& step) const;
  std::optional<actions::Outcome> compile_in_halves(Step& step) const;
  actions::Outcome front_half(const Step& step) const;
  actions::Outcome compile_whole(Step& step) const;
  actions::Outcome precompile(const Step& step) const;
  actions::Outcome link(Step& step) const;
  actions::Outcome run_unobserved(Strings argv) const;
  Strings behind_ccache(const Strings& command, const Step& step) const;

  void note_results(Step& step, const actions::Outcome& outcome) const;
  void note_reads(const Step& step, const actions::Outcome& outcome) const;

  const TreeLayout& tree_;
  const ShimConfig& config_;
  Marks marks_;
  actions::Site site_;
  std::string own_extra_files_ = environment_value("CCACHE_EXTRAFILES");
};

}  // namespace pgoloop::shim
