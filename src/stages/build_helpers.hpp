// What answers the shims of one build when they call for other machines.
#pragma once

#include "pgoloop/remote/relay.hpp"
#include "pgoloop/stages/machines.hpp"

namespace pgoloop::stages {

class BuildHelpers {
 public:
  BuildHelpers(const Setup& setup, Workplace& place);

  const actions::Helpers& for_shims() const { return helpers_; }
  // After the build. Gives what was moved to and from the cache server, in words.
  Strings finish();

 private:
  Workplace& place_;
  Nodes nodes_;
  actions::Helpers helpers_;
  std::optional<remote::Relay> relay_;
  std::optional<CallServer> broker_;
};

}  // namespace pgoloop::stages
