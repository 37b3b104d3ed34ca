// Built in place of the sampler where it does not know the instruction set.
#include "pgoloop/sampler/record.hpp"

namespace pgoloop::sampler {

std::optional<std::string> unavailable_reason() {
  return "the look-ahead sampler needs an x86-64 processor";
}

Recording record(const RecordOptions&) {
  throw failure(*unavailable_reason(), "use an instrumented recipe, such as 'pgoloop run --recipe instr'");
}

}  // namespace pgoloop::sampler
