// The system calls that move all their bytes unless a signal ends them early.
#pragma once

#include <deque>

#include "arch.hpp"

namespace pgoloop::sampler {

struct TransferPart {
  arch::SystemCall call;
  std::uint64_t bytes = 0;
};

// Calls that do what `call` left undone after `done` bytes. None for a call that may return early anyway.
std::deque<TransferPart> rest_of_transfer(pid_t thread, const arch::SystemCall& call, std::uint64_t done);

}  // namespace pgoloop::sampler
