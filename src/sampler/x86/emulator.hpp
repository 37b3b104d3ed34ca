// All that the look-ahead needs from an instruction set: another one offers the same class.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "../address_space.hpp"
#include "machine.hpp"

namespace pgoloop::sampler::x86 {

// The way to the next taken branch, or to the instruction that could not be followed.
struct Stretch {
  Cut cut = Cut::None;
  Branch branch;               // in trace addresses; only `from` after a cut
  Address return_address = 0;  // of a call, in trace addresses
  std::string_view mnemonic;   // after a cut
};

// The code at the program counter, as far as it shows where in its function that is.
struct Landing {
  // An address in the same function that is neither of its first two instructions nor near a return.
  std::optional<Address> inner_address;
  bool sets_up_frame = false;
};

class Emulator {
 public:
  explicit Emulator(MemoryView& memory) : memory_(memory), machine_(host_, memory) {}

  // Makes room in the caches; to be called between bursts.
  void prepare();
  // False if the thread is not in executable memory.
  bool start(pid_t thread, const ThreadRegisters& registers, AddressSpace& space);
  Stretch run_to_branch();
  Landing landing();

  Address trace_pc() const { return machine_.registers().pc + region_.to_trace; }
  Address stack_pointer() const { return machine_.registers().gpr[Rsp]; }
  // Points at the caller's frame pointer, which the return address follows.
  Address frame_pointer() const { return machine_.registers().gpr[Rbp]; }

 private:
  struct Block {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  bool enter(Address address);
  // Valid until the next call. `address` is in the current region.
  std::span<const Instruction> block_at(Address address);
  Block decode_block(Address address);

  HostCpu host_;
  MemoryView& memory_;
  Machine machine_;
  AddressSpace* space_ = nullptr;
  CodeRegion region_;
  std::size_t executed_ = 0;
  std::vector<Instruction> instructions_;
  std::size_t touched_ = 0;
  llvm::DenseMap<Address, Block> blocks_;  // by trace address
};

}  // namespace pgoloop::sampler::x86
