// A post-link step rewrites the binaries of the optimized build, as BOLT and stripping do.
#pragma once

#include "pgoloop/model/report.hpp"
#include "pgoloop/stages/setup.hpp"
#include "pgoloop/toolchain/post_link.hpp"

namespace pgoloop::stages {

// A generation whose install step has just copied its binaries, as they were linked, into `staging`.
struct Installation {
  const Plan& plan;
  const Report& report;
  const store::Store& store;
  PostLinkTools tools;
  fs::path staging;
};

class PostLinkStep {
 public:
  virtual ~PostLinkStep() = default;

  virtual bool is_enabled(const Plan& plan) const = 0;
  // Whether it runs the plan's workloads, even when the profile is given.
  virtual bool needs_workloads() const { return false; }
  // Refuses before the first build if a tool is missing.
  virtual void check_tools(const Plan&, const Toolchain&) const {}
  // Adds what it needs of the optimized build.
  virtual void adjust_options(OptionSet&) const {}
  // Of the stages that run() goes through, for a dry run.
  virtual Strings stage_names(const Plan& plan) const = 0;
  // Runs its stages, and gives the rewritten build.
  virtual Build run(engine::Job& job, const Setup& setup, const Build& build, Report& report) const = 0;
  // Does the same to an installed copy of one binary. Gives the files that this adds to the installation.
  virtual Strings repeat(const Installation& installation, const fs::path& file) const = 0;
};

// Those that the plan enables, in the order that they run.
std::vector<const PostLinkStep*> post_link_steps(const Plan& plan);
bool post_link_needs_workloads(const Plan& plan);

// For a step's stage: a new tree in `place`, of links to the files of `build` but with copies of its
// binaries. `rewrite` gets each binary and its copy.
Build rewritten_copy(const Build& build, const Workplace& place,
                     const std::function<void(const Binary&, const fs::path& copy)>& rewrite);

}  // namespace pgoloop::stages
