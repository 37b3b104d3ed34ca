#pragma once

#include "../memory_view.hpp"
#include "instruction.hpp"

namespace pgoloop::sampler::x86 {

// Runs instructions on a copy of a stopped thread's state. A value is either exact or marked as
// unknown, never guessed, and a branch or an address that depends on an unknown one is refused.
class Machine {
 public:
  Machine(HostCpu& host, MemoryView& memory)
      : host_(host), memory_(memory), cpu_(host.state().integer), vectors_(host.state().vector) {}

  void start(pid_t thread, const ThreadRegisters& registers);
  // The program counter stays at an instruction that gives a cut.
  Cut execute(const Instruction& instruction);

  const IntegerRegisters& registers() const { return cpu_; }

  // The name of what is to blame for the cut at `instruction`.
  std::string_view culprit(const Instruction& instruction) const {
    return (met_unknown_ ? origin_ : instruction).name();
  }
  Locations unknown() const { return unknown_; }

 private:
  Cut perform_with_unknowns(const Instruction& instruction, Address& next);
  Cut perform(const Instruction& instruction, Address& next);
  Address address_of(const Instruction& instruction, std::uint64_t index) const;
  Address address_of(const Instruction& instruction) const;
  bool read_source(const Instruction& instruction, std::uint64_t& value);
  bool push(std::uint64_t value);
  bool pop(std::uint64_t& value);
  bool holds(unsigned condition) const;
  void load_address(const Instruction& instruction);
  void clear_vectors(std::size_t from_byte);
  Cut run_on_host(const Instruction& instruction);
  Cut run_string(const Instruction& instruction);
  Cut gather(const Instruction& instruction);
  Cut checked(bool accessed) const { return accessed ? Cut::None : memory_.failure(); }

  HostCpu& host_;
  MemoryView& memory_;
  IntegerRegisters& cpu_;
  VectorRegisters& vectors_;
  pid_t thread_ = 0;
  bool has_vectors_ = false;
  Locations unknown_ = 0;
  Instruction origin_;  // the last instruction with an unknown result of its own
  bool met_unknown_ = false;
};

}  // namespace pgoloop::sampler::x86
