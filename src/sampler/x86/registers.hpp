#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstdint>
#include <optional>

namespace pgoloop::sampler::x86 {

// In the order of their encoding.
enum Gpr : std::uint8_t { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, NoGpr = 16 };

// CF, PF, AF, ZF, SF and OF.
constexpr std::uint64_t status_flags = 0x8d5;
constexpr std::uint32_t default_mxcsr = 0x1f80;

struct IntegerRegisters {
  std::array<std::uint64_t, 16> gpr = {};
  std::uint64_t flags = 0;
  std::uint64_t pc = 0;
  std::uint64_t fs_base = 0;
  std::uint64_t gs_base = 0;
  bool backwards = false;  // the direction flag
};

struct VectorRegisters {
  using Vector = std::array<std::uint8_t, 64>;

  alignas(64) std::array<Vector, 32> vector = {};
  alignas(16) std::array<std::uint8_t, 512> x87 = {};  // an FXSAVE image
  std::array<std::uint64_t, 8> mask = {};
  std::uint32_t mxcsr = default_mxcsr;
};

using ThreadRegisters = user_regs_struct;

// Of a thread in a ptrace stop. Nothing if it is gone or runs 32-bit code.
std::optional<ThreadRegisters> read_registers(pid_t thread);
void write_registers(pid_t thread, const ThreadRegisters& registers);
bool read_vector_registers(pid_t thread, VectorRegisters& into);

IntegerRegisters integer_registers(const ThreadRegisters& thread);

}  // namespace pgoloop::sampler::x86
