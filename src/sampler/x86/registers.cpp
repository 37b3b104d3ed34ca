#include "registers.hpp"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <cstring>

namespace pgoloop::sampler::x86 {
namespace {

constexpr unsigned code_segment_64 = 0x33;
constexpr std::uint64_t direction_flag = 0x400;

// Where a part of the register file lies in an XSAVE image, which differs between processors.
std::size_t xsave_offset(unsigned component) {
  unsigned size = 0;
  unsigned offset = 0;
  unsigned unused = 0;
  return __get_cpuid_count(0xd, component, &size, &offset, &unused, &unused) != 0 ? offset : 0;
}

}  // namespace

std::optional<ThreadRegisters> read_registers(pid_t thread) {
  ThreadRegisters registers;
  if (::ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0) return std::nullopt;
  if (registers.cs != code_segment_64) return std::nullopt;
  return registers;
}

void write_registers(pid_t thread, const ThreadRegisters& registers) {
  ::ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
}

bool read_vector_registers(pid_t thread, VectorRegisters& into) {
  static const std::size_t ymm_high = __builtin_cpu_supports("avx") ? xsave_offset(2) : 0;
  static const std::size_t masks = __builtin_cpu_supports("avx512f") ? xsave_offset(5) : 0;
  static const std::size_t zmm_high = masks != 0 ? xsave_offset(6) : 0;
  static const std::size_t zmm_16_to_31 = masks != 0 ? xsave_offset(7) : 0;

  std::array<std::uint8_t, 4096> image;
  iovec part = {image.data(), image.size()};
  if (::ptrace(PTRACE_GETREGSET, thread, ymm_high != 0 ? NT_X86_XSTATE : NT_PRFPREG, &part) != 0)
    return false;

  constexpr std::size_t mxcsr = offsetof(user_fpregs_struct, mxcsr);
  constexpr std::size_t xmm = offsetof(user_fpregs_struct, xmm_space);
  std::memcpy(&into.mxcsr, &image[mxcsr], sizeof into.mxcsr);
  std::memcpy(into.x87.data(), image.data(), xmm);
  // Loading the x87 image loads this field too, and the sampler's own value must stay.
  std::memcpy(&into.x87[mxcsr], &default_mxcsr, sizeof default_mxcsr);
  for (std::size_t i = 0; i < 16; ++i) {
    std::memcpy(into.vector[i].data(), &image[xmm + 16 * i], 16);
    if (ymm_high != 0) std::memcpy(&into.vector[i][16], &image[ymm_high + 16 * i], 16);
    if (masks == 0) continue;
    std::memcpy(&into.vector[i][32], &image[zmm_high + 32 * i], 32);
    std::memcpy(into.vector[16 + i].data(), &image[zmm_16_to_31 + 64 * i], 64);
  }
  if (masks != 0) std::memcpy(into.mask.data(), &image[masks], sizeof into.mask);
  return true;
}

IntegerRegisters integer_registers(const ThreadRegisters& t) {
  return {.gpr = {t.rax, t.rcx, t.rdx, t.rbx, t.rsp, t.rbp, t.rsi, t.rdi,  //
                  t.r8, t.r9, t.r10, t.r11, t.r12, t.r13, t.r14, t.r15},
          .flags = t.eflags & status_flags,
          .pc = t.rip,
          .fs_base = t.fs_base,
          .gs_base = t.gs_base,
          .backwards = (t.eflags & direction_flag) != 0};
}

}  // namespace pgoloop::sampler::x86
