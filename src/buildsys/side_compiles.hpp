// Runs the compiles that the shim asks to have repeated, beside the build, for their remarks alone.
#pragma once

#include <list>

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

class SideCompiles {
 public:
  SideCompiles(const BuildRequest& request, const Environment& environment)
      : request_(request), environment_(environment) {}

  void start_new();
  // One that fails leaves no remarks, which the record reports as a hole.
  void finish();

 private:
  const BuildRequest& request_;
  const Environment& environment_;
  std::list<Process> started_;
};

}  // namespace pgoloop::buildsys
