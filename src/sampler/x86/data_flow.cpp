#include "data_flow.hpp"

#include "host_rules.hpp"

namespace pgoloop::sampler::x86 {
namespace {

Locations location_of(ZydisRegister name) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(name);
  const bool is_gpr = kind >= ZYDIS_REGCLASS_GPR8 && kind <= ZYDIS_REGCLASS_GPR64;
  return is_gpr ? gpr_location(register_number(name)) : 0;
}

bool clears_register(const Decoded& decoded) {
  return decoded.instruction.mnemonic == ZYDIS_MNEMONIC_XOR && decoded.memory_operand() == nullptr &&
         decoded.operand[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         decoded.operand[0].reg.value == decoded.operand[1].reg.value;
}

}  // namespace

DataFlow data_flow(const Decoded& decoded) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  // For a zero, these leave their target as it was.
  const bool may_keep =
      instruction.mnemonic == ZYDIS_MNEMONIC_BSF || instruction.mnemonic == ZYDIS_MNEMONIC_BSR;
  DataFlow flow;
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      flow.inputs |= location_of(operand.mem.base) | location_of(operand.mem.index);
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    if (operand.reg.value == ZYDIS_REGISTER_RSP && operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
      continue;
    const Locations location = location_of(operand.reg.value);
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) flow.inputs |= location;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) flow.outputs |= location;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_WRITE) != 0 && operand.size >= 32 && !may_keep)
      flow.replaced |= location;
  }
  if (clears_register(decoded)) flow.inputs = 0;
  if (const ZydisAccessedFlags* flags = instruction.cpu_flags) {
    const std::uint64_t defined = (flags->modified | flags->set_0 | flags->set_1) & status_flags;
    flow.inputs |= flag_locations(flags->tested & status_flags);
    // All of them, since Zydis leaves some out, as for VTESTPS.
    if (defined != 0 || flags->undefined != 0) flow.outputs |= flag_locations(status_flags);
    // Not for all: a shift by zero, for one, keeps the flags.
    if (instruction.meta.category == ZYDIS_CATEGORY_BINARY ||
        instruction.meta.category == ZYDIS_CATEGORY_LOGICAL) {
      flow.replaced |= flag_locations(defined);
    }
  }
  return flow;
}

}  // namespace pgoloop::sampler::x86
