#include "host_rules.hpp"

#include <algorithm>
#include <string_view>

namespace pgoloop::sampler::x86 {
namespace {

constexpr std::array integer_categories = {
    ZYDIS_CATEGORY_BINARY,    ZYDIS_CATEGORY_BITBYTE, ZYDIS_CATEGORY_CMOV,    ZYDIS_CATEGORY_CONVERT,
    ZYDIS_CATEGORY_DATAXFER,  ZYDIS_CATEGORY_FLAGOP,  ZYDIS_CATEGORY_LOGICAL, ZYDIS_CATEGORY_ROTATE,
    ZYDIS_CATEGORY_SEMAPHORE, ZYDIS_CATEGORY_SETCC,   ZYDIS_CATEGORY_SHIFT};

constexpr std::array computing_extensions = {
    ZYDIS_ISA_EXT_SSE,        ZYDIS_ISA_EXT_SSE2,      ZYDIS_ISA_EXT_SSE3,       ZYDIS_ISA_EXT_SSSE3,
    ZYDIS_ISA_EXT_SSE4,       ZYDIS_ISA_EXT_SSE4A,     ZYDIS_ISA_EXT_AVX,        ZYDIS_ISA_EXT_AVX2,
    ZYDIS_ISA_EXT_AVX512EVEX, ZYDIS_ISA_EXT_AVX512VEX, ZYDIS_ISA_EXT_AVX_VNNI,   ZYDIS_ISA_EXT_FMA,
    ZYDIS_ISA_EXT_F16C,       ZYDIS_ISA_EXT_BMI1,      ZYDIS_ISA_EXT_BMI2,       ZYDIS_ISA_EXT_LZCNT,
    ZYDIS_ISA_EXT_MOVBE,      ZYDIS_ISA_EXT_ADOX_ADCX, ZYDIS_ISA_EXT_AES,        ZYDIS_ISA_EXT_AVXAES,
    ZYDIS_ISA_EXT_VAES,       ZYDIS_ISA_EXT_PCLMULQDQ, ZYDIS_ISA_EXT_VPCLMULQDQ, ZYDIS_ISA_EXT_SHA,
    ZYDIS_ISA_EXT_GFNI,       ZYDIS_ISA_EXT_X87};

// With a register for the bit number, these reach memory far from their operand.
constexpr std::array bit_tests = {ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTC, ZYDIS_MNEMONIC_BTR,
                                  ZYDIS_MNEMONIC_BTS};
// These store the address of the last x87 instruction, which would be the stub's.
constexpr std::array x87_environment = {ZYDIS_MNEMONIC_FNSTENV, ZYDIS_MNEMONIC_FNSAVE};

// Segments, address size and LOCK: the scratch cell needs none.
constexpr std::array<std::uint8_t, 8> address_prefixes = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67, 0xf0};

template <typename T, std::size_t N>
bool among(const std::array<T, N>& values, T value) {
  return std::ranges::find(values, value) != values.end();
}

bool only_computes(const ZydisDecodedInstruction& instruction) {
  if ((instruction.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0) return false;
  if (among(x87_environment, instruction.mnemonic)) return false;
  // glibc's string routines ask this on processors with transactional memory.
  if (instruction.mnemonic == ZYDIS_MNEMONIC_XTEST) return true;
  if (instruction.meta.isa_ext == ZYDIS_ISA_EXT_BASE || instruction.meta.isa_ext == ZYDIS_ISA_EXT_LONGMODE) {
    return among(integer_categories, instruction.meta.category);
  }
  return among(computing_extensions, instruction.meta.isa_ext);
}

bool fits_cell(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  if (among(bit_tests, decoded.instruction.mnemonic) &&
      decoded.operand[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
    return false;
  }
  return operand.mem.type == ZYDIS_MEMOP_TYPE_MEM && operand.encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
         operand.size >= 8 && operand.size / 8U <= sizeof HostCpu::State::cell;
}

bool add_register(ZydisRegister name, StubRequest& request) {
  switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
      request.gprs |= 1U << register_number(name);
      return true;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
      request.vectors |= 1U << register_number(name);
      return true;
    case ZYDIS_REGCLASS_MASK:
      request.masks |= 1U << ZydisRegisterGetId(name);
      return true;
    case ZYDIS_REGCLASS_FLAGS:
      return request.flags = true;
    case ZYDIS_REGCLASS_X87:
      return request.x87 = true;
    default:
      if (name == ZYDIS_REGISTER_MXCSR) return request.mxcsr = true;
      if (name >= ZYDIS_REGISTER_X87CONTROL && name <= ZYDIS_REGISTER_X87TAG) return request.x87 = true;
      return false;
  }
}

// Switching MXCSR is slow, and moves, logic and packed integers do without it.
bool may_round(const ZydisDecodedInstruction& instruction) {
  const std::string_view name = ZydisMnemonicGetString(instruction.mnemonic);
  return instruction.meta.category != ZYDIS_CATEGORY_DATAXFER &&
         instruction.meta.category != ZYDIS_CATEGORY_LOGICAL_FP && !name.starts_with("p") &&
         !name.starts_with("vp");
}

// The same instruction with a RIP-relative operand, which ignores the REX bits of base and index.
void redirect_memory(const Decoded& decoded, StubRequest& request) {
  const ZydisDecodedInstructionRaw& raw = decoded.instruction.raw;
  for (std::size_t i = 0; i < raw.modrm.offset; ++i) {
    const std::uint8_t byte = decoded.bytes[i];
    const bool ignored_rex = (byte & 0xf0) == 0x40 && i + 1 < raw.prefix_count;
    if (i < raw.prefix_count && (among(address_prefixes, byte) || ignored_rex)) continue;
    request.bytes += static_cast<char>(byte);
  }
  request.bytes += static_cast<char>(raw.modrm.reg << 3 | 5);
  request.displacement_at = request.bytes.size();
  request.bytes.append(4, '\0');
  const std::size_t sib = (decoded.instruction.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0 ? 1 : 0;
  const auto immediates = decoded.bytes.subspan(raw.modrm.offset + 1 + sib + raw.disp.size / 8);
  request.bytes.append(immediates.begin(), immediates.end());
}

}  // namespace

const ZydisDecodedOperand* Decoded::memory_operand() const {
  const auto all = operands();
  const auto found = std::ranges::find(all, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
  return found != all.end() ? &*found : nullptr;
}

std::uint8_t register_number(ZydisRegister name) {
  // Zydis searches for these, several times for each instruction.
  static const auto numbers = [] {
    std::array<std::uint8_t, ZYDIS_REGISTER_MAX_VALUE + 1> table = {};
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i] = ZydisRegisterGetId(
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, static_cast<ZydisRegister>(i)));
    }
    return table;
  }();
  return numbers[name];
}

std::optional<StubRequest> host_request(const Decoded& decoded) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  if (!only_computes(instruction)) return std::nullopt;
  StubRequest request = {.whole_vectors = instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY,
                         .x87 = instruction.meta.isa_ext == ZYDIS_ISA_EXT_X87};
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && !add_register(operand.reg.value, request))
      return std::nullopt;
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && !fits_cell(decoded, operand)) return std::nullopt;
  }
  // It names one mask register, and writes the pair that this is in.
  if (instruction.meta.category == ZYDIS_CATEGORY_AVX512_VP2INTERSECT)
    request.masks |= 3U << (ZydisRegisterGetId(decoded.operand[0].reg.value) & ~1U);
  if (request.vectors != 0 && may_round(instruction)) request.mxcsr = true;
  // A conversion from memory to an integer names no vector register.
  if (instruction.meta.category == ZYDIS_CATEGORY_CONVERT && decoded.memory_operand() != nullptr)
    request.mxcsr = true;
  if (decoded.memory_operand() != nullptr) {
    redirect_memory(decoded, request);
  } else {
    request.bytes.assign(decoded.bytes.begin(), decoded.bytes.end());
  }
  return request;
}

}  // namespace pgoloop::sampler::x86
