// Turns a stopped thread into a burst: which of its next branches to keep, and the stack there.
#pragma once

#include <random>

#include "arch.hpp"

namespace pgoloop::sampler {

class LookAhead {
 public:
  LookAhead(unsigned depth, std::uint32_t seed) : depth_(depth), random_(seed), emulator_(memory_) {}

  // The thread is left untouched. The result is valid until the next call.
  const Burst& predict(pid_t thread, const arch::ThreadRegisters& registers, AddressSpace& space);

  // Housekeeping, for a moment when no thread is held.
  void prepare() { emulator_.prepare(); }

 private:
  // A call that was made during the burst and has not returned.
  struct OpenCall {
    Address return_address = 0;
    Address stack_pointer = 0;
    Address callers_frame = 0;
  };

  // Gives the leaf of the stack.
  Address follow(std::size_t wanted);
  Address end_early(const arch::Stretch& last);
  void walk_stack(AddressSpace& space);

  unsigned depth_;
  std::minstd_rand random_;
  MemoryView memory_;
  arch::Emulator emulator_;
  std::vector<OpenCall> open_calls_;
  bool is_walking_stack_ = false;
  Burst burst_;
};

}  // namespace pgoloop::sampler
