#pragma once

#include <Zydis/Zydis.h>

#include <optional>
#include <span>

#include "host_cpu.hpp"

namespace pgoloop::sampler::x86 {

struct Decoded {
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operand;
  std::span<const std::uint8_t> bytes;

  std::span<const ZydisDecodedOperand> operands() const {
    return {operand.data(), instruction.operand_count};
  }
  const ZydisDecodedOperand* memory_operand() const;
};

// The number of the 64-bit or whole vector register that `name` is a part of.
std::uint8_t register_number(ZydisRegister name);

// Nothing unless the instruction is a pure function of registers and one memory operand. The bytes
// come from another process and run in this one, so whatever is not known to be harmless is refused.
std::optional<StubRequest> host_request(const Decoded& decoded);

}  // namespace pgoloop::sampler::x86
