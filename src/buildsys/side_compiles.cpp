#include "side_compiles.hpp"

namespace pgoloop::buildsys {

void SideCompiles::start_new() {
  const std::vector<shim::CommandRecord> asked = shim::read_commands(request_.tree.side_compiles());
  while (started_.size() < asked.size()) {
    const shim::CommandRecord& compile = asked[started_.size()];
    started_.emplace_back(
        ProcessSpec{compile.argv, compile.directory, environment_, request_.tree.scratch() / "side.log"});
  }
}

void SideCompiles::finish() {
  start_new();
  for (Process& compile : started_) compile.wait_for({}, request_.tick);
}

}  // namespace pgoloop::buildsys
