// Lets this processor compute what an instruction does. The instruction is copied into a stub that
// loads the registers it names from a copy, with its memory operand pointed at a scratch cell.
// A model written by hand would need a thousand mnemonics, and each one missing hides a hot loop.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include <cstddef>
#include <string>

#include "registers.hpp"

namespace pgoloop::sampler::x86 {

// An instruction that touches nothing but the state named here.
struct StubRequest {
  std::string bytes;
  // Where `bytes` has the 32-bit displacement of a RIP-relative operand; 0 without one.
  std::size_t displacement_at = 0;
  std::uint32_t gprs = 0;  // one bit for each register
  std::uint32_t vectors = 0;
  std::uint32_t masks = 0;
  bool whole_vectors = false;  // VEX and EVEX clear the upper bits, which SSE leaves alone
  bool flags = false;
  bool mxcsr = false;
  bool x87 = false;
};

enum class Stub : std::uint32_t {};

// Handles SIGILL, SIGFPE and SIGSEGV, so there is one at a time and it stays on one thread. Stubs
// borrow the stack pointer: no other signal handler may run on that thread.
class HostCpu {
 public:
  struct State {
    IntegerRegisters integer;
    alignas(64) std::array<std::uint8_t, 64> cell = {};
    std::uint64_t own_stack = 0;
    std::uint32_t own_mxcsr = default_mxcsr;
    VectorRegisters vector;
  };

  HostCpu();
  HostCpu(const HostCpu&) = delete;
  HostCpu& operator=(const HostCpu&) = delete;
  ~HostCpu();

  State& state() { return *state_; }

  Stub stub_for(const StubRequest& request);
  // False if the instruction faulted.
  bool run(Stub stub) { return enter_(code_ + static_cast<std::uint32_t>(stub)); }

  // Has the memory for the next stubs paged in.
  void prepare();
  bool is_nearly_full() const;
  // Invalidates every stub.
  void clear();

 private:
  std::uint8_t* arena_ = nullptr;
  State* state_ = nullptr;
  std::uint8_t* code_ = nullptr;
  std::uint8_t* free_ = nullptr;
  std::uint8_t* touched_ = nullptr;
  bool (*enter_)(const std::uint8_t*) = nullptr;
  llvm::StringMap<Stub, llvm::BumpPtrAllocator> stubs_;
};

}  // namespace pgoloop::sampler::x86
