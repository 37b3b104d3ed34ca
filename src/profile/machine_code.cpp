#include "machine_code.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

namespace pgoloop::profile {
namespace {

using Kind = BranchInstruction::Kind;

BranchInstruction decode(std::string_view bytes) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.data(), bytes.size(), &instruction)))
    return {};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL) return {Kind::Call, instruction.length};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_RET) return {Kind::Return, instruction.length};
  return {};
}

}  // namespace

BranchInstruction MachineCode::at(std::uint64_t address) {
  const auto [known, is_new] = decoded_.try_emplace(address);
  if (!is_new) return known->second;
  for (const Segment& segment : segments_) {
    const std::uint64_t offset = address - segment.address;
    if (offset < segment.bytes.size()) known->second = decode(segment.bytes.substr(offset));
  }
  return known->second;
}

bool MachineCode::is_return_address(std::uint64_t address) {
  // Without its prefixes, a call is a shorter call.
  constexpr std::array<std::uint8_t, 6> lengths = {5, 6, 2, 3, 4, 7};
  return std::ranges::any_of(lengths, [&](std::uint8_t length) {
    if (address < length) return false;
    const BranchInstruction before = at(address - length);
    return before.kind == Kind::Call && before.length == length;
  });
}

}  // namespace pgoloop::profile
