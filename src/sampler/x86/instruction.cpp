#include "instruction.hpp"

#include "host_rules.hpp"

namespace pgoloop::sampler::x86 {
namespace {

void set_address(const Decoded& decoded, const ZydisDecodedOperand& operand, Instruction& out) {
  const ZydisDecodedOperandMem& memory = operand.mem;
  out.constant = static_cast<std::int32_t>(memory.disp.value);
  out.relative = memory.base == ZYDIS_REGISTER_RIP || memory.base == ZYDIS_REGISTER_EIP;
  if (memory.base != ZYDIS_REGISTER_NONE && !out.relative) out.base = register_number(memory.base);
  if (memory.index != ZYDIS_REGISTER_NONE) out.index = register_number(memory.index);
  out.scale = memory.scale;
  out.address_32 = decoded.instruction.address_width == 32;
  out.size = operand.size / 8;
  out.stores = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  if (memory.segment == ZYDIS_REGISTER_FS) out.segment = Segment::Fs;
  if (memory.segment == ZYDIS_REGISTER_GS) out.segment = Segment::Gs;
}

// For instructions that move the stack or instruction pointer, in their 64-bit forms only.
Op with_source(Op op, const Decoded& decoded, Instruction& out) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  if (instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return Op::Unsupported;
  // Intel and AMD disagree on a 16-bit branch. With REX.W, as in thread-local access, it is padding.
  if ((instruction.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) != 0 && instruction.raw.rex.W == 0) {
    return Op::Unsupported;
  }
  if (instruction.operand_count_visible == 0) return op;
  const ZydisDecodedOperand& operand = decoded.operand[0];
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    out.constant = static_cast<std::int32_t>(operand.imm.value.s);
    out.relative = operand.imm.is_relative != 0;
  } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    if (op == Op::Pop) return Op::Unsupported;
    out.source = Source::Memory;
    set_address(decoded, operand, out);
  } else {
    if (ZydisRegisterGetClass(operand.reg.value) != ZYDIS_REGCLASS_GPR64) return Op::Unsupported;
    out.source = Source::Register;
    out.reg = register_number(operand.reg.value);
  }
  return op;
}

Op conditional_jump(const Decoded& decoded, Instruction& out) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_JRCXZ) return with_source(Op::JumpIfRcxZero, decoded, out);
  const unsigned row = instruction.opcode & 0xf0U;
  if (row != (instruction.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70U : 0x80U)) return Op::Unsupported;
  out.condition = instruction.opcode & 0xf;
  return with_source(Op::JumpIf, decoded, out);
}

Op string_operation(const ZydisDecodedInstruction& instruction, Instruction& out) {
  constexpr auto unusual = ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;
  if (instruction.address_width != 64 || (instruction.attributes & unusual) != 0) return Op::Unsupported;
  for (std::size_t i = 0; i < instruction.raw.prefix_count; ++i) {
    if ((instruction.raw.prefixes[i].value & 0xfe) == 0xf2) out.repeats = true;
  }
  out.size = instruction.operand_width / 8;
  const unsigned pair = instruction.opcode & 0xfeU;
  if (pair == 0xa4) return Op::CopyString;
  return pair == 0xaa ? Op::FillString : Op::Unsupported;
}

Op gather(const Decoded& decoded, Instruction& out) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  set_address(decoded, decoded.operand[1], out);
  out.reg = register_number(decoded.operand[0].reg.value);
  out.mask = register_number(decoded.operand[2].reg.value);
  out.size = instruction.raw.vex.W != 0 ? 8 : 4;
  out.index_size = (instruction.opcode & 1) != 0 ? 8 : 4;
  out.lanes = instruction.avx.vector_length / 8 / std::max(out.size, out.index_size);
  out.needs_vectors = true;
  return Op::Gather;
}

Op on_host(const Decoded& decoded, HostCpu& host, Instruction& out) {
  const std::optional<StubRequest> request = host_request(decoded);
  if (!request) return Op::Unsupported;
  const ZydisDecodedOperand* memory = decoded.memory_operand();
  if (memory != nullptr) set_address(decoded, *memory, out);
  out.needs_vectors = request->vectors != 0 || request->masks != 0 || request->mxcsr || request->x87;
  // A masked store keeps a part of what was there.
  const bool may_mask = request->masks != 0 || decoded.instruction.meta.category != ZYDIS_CATEGORY_DATAXFER;
  out.loads = memory != nullptr && (memory->actions != ZYDIS_OPERAND_ACTION_WRITE || may_mask);
  out.stub = host.stub_for(*request);
  return Op::Host;
}

Op by_category(const Decoded& decoded, HostCpu& host, Instruction& out) {
  switch (decoded.instruction.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
      // PREFETCHW with a register does nothing on Intel's processors and is invalid on AMD's.
      return decoded.instruction.opcode == 0x0d && decoded.memory_operand() == nullptr ? Op::Unsupported
                                                                                       : Op::Nop;
    case ZYDIS_CATEGORY_COND_BR:
      return conditional_jump(decoded, out);
    case ZYDIS_CATEGORY_STRINGOP:
      return string_operation(decoded.instruction, out);
    case ZYDIS_CATEGORY_AVX2GATHER:
      return gather(decoded, out);
    default:
      return on_host(decoded, host, out);
  }
}

Op classify(const Decoded& decoded, HostCpu& host, Instruction& out) {
  // Zydis also decodes the Xeon Phi's own instructions.
  const ZydisISAExt extension = decoded.instruction.meta.isa_ext;
  if (extension >= ZYDIS_ISA_EXT_KNC && extension <= ZYDIS_ISA_EXT_KNCV) return Op::Unsupported;
  switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_RDSSPQ:  // the unwinder's test for a shadow stack does nothing without one
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
      return Op::Nop;
    case ZYDIS_MNEMONIC_LEA:
      set_address(decoded, decoded.operand[1], out);
      out.segment = Segment::Flat;
      out.reg = register_number(decoded.operand[0].reg.value);
      out.size = decoded.operand[0].size / 8;
      return Op::Lea;
    case ZYDIS_MNEMONIC_PUSH:
      return with_source(Op::Push, decoded, out);
    case ZYDIS_MNEMONIC_POP:
      return with_source(Op::Pop, decoded, out);
    case ZYDIS_MNEMONIC_LEAVE:
      return with_source(Op::Leave, decoded, out);
    case ZYDIS_MNEMONIC_JMP:
      return with_source(Op::Jump, decoded, out);
    case ZYDIS_MNEMONIC_CALL:
      return with_source(Op::Call, decoded, out);
    case ZYDIS_MNEMONIC_RET:
      return with_source(Op::Return, decoded, out);
    case ZYDIS_MNEMONIC_STD:
      return Op::SetDirection;
    case ZYDIS_MNEMONIC_CLD:
      return Op::ClearDirection;
    case ZYDIS_MNEMONIC_VZEROUPPER:
      out.needs_vectors = true;
      return Op::ZeroUpper;
    case ZYDIS_MNEMONIC_VZEROALL:
      out.needs_vectors = true;
      return Op::ZeroAll;
    case ZYDIS_MNEMONIC_SYSCALL:
      return Op::SystemCall;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
      return Op::ClockRead;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_RDPID:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_XGETBV:
      return Op::Opaque;
    case ZYDIS_MNEMONIC_PAUSE:
      // With REX.B, AMD's processors exchange RAX and R8.
      return decoded.instruction.length == 2 ? Op::Nop : Op::Unsupported;
    default:
      return by_category(decoded, host, out);
  }
}

ZydisDecoder make_decoder() {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return decoder;
}

}  // namespace

std::string_view Instruction::name() const {
  return ZydisMnemonicGetString(static_cast<ZydisMnemonic>(mnemonic));
}

Instruction decode(std::span<const std::uint8_t> bytes, HostCpu& host) {
  static const ZydisDecoder decoder = make_decoder();
  Decoded decoded;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded.instruction,
                                         decoded.operand.data()))) {
    return {};
  }
  decoded.bytes = bytes.first(decoded.instruction.length);
  Instruction out = {.mnemonic = static_cast<std::uint16_t>(decoded.instruction.mnemonic),
                     .length = decoded.instruction.length};
  out.op = classify(decoded, host, out);
  if (out.op != Op::Nop) out.flow = data_flow(decoded);
  return out;
}

}  // namespace pgoloop::sampler::x86
