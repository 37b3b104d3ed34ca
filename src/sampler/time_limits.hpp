// The waits whose timeout would start again with a restart. The kernel keeps that of poll, select, sleeps
// and futexes itself.
#pragma once

#include "arch.hpp"
#include "pacer.hpp"

namespace pgoloop::sampler {

struct TimeLimit {
  Seconds length;
  std::int64_t result = 0;  // of the call, when the time is up
};

std::optional<TimeLimit> time_limit_of(pid_t thread, const arch::SystemCall& call);

}  // namespace pgoloop::sampler
