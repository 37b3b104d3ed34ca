// One generation, laid out for a benchmark.
#pragma once

#include "pgoloop/stages/deployment.hpp"
#include "pgoloop/workflows/comparison.hpp"

namespace pgoloop::workflows {

struct BenchContext {
  const Workspace& workspace;
  const config::Config& config;
  const Toolchain& toolchain;
  const store::Store& store;
};

// Bad input if it has none.
Build build_of(const Subject& subject);

class BenchSide {
 public:
  // The outputs that `programs` leaves out are taken from `common`, so that both sides have the same ones.
  BenchSide(const BenchContext& context, const Subject& subject, const Build& common);

  compare::Contender contender() const { return {name_, deployment_->place()}; }
  // To watch, in order to learn whether the benchmark uses this side at all.
  std::vector<fs::path> folders() const;
  bool was_used(const FileAccesses& seen) const;

 private:
  std::string name_;
  Strings programs_;
  std::optional<collect::Account> account_;
  TemporaryDirectory scratch_{temporary_root(account_)};
  Build build_;
  fs::path original_;  // its directory, from before any copy was made
  std::optional<stages::Deployment> deployment_;
};

}  // namespace pgoloop::workflows
