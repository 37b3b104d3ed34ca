#pragma once

#include <span>
#include <string_view>

#include "data_flow.hpp"
#include "host_cpu.hpp"

namespace pgoloop::sampler::x86 {

constexpr std::size_t max_instruction_length = 15;

enum class Op : std::uint8_t {
  Nop,
  Host,  // computed by a stub
  Lea,
  Push,
  Pop,
  Opaque,  // gives an unknown result
  ClockRead,
  // From here on, an instruction needs all of its inputs to be known.
  Leave,
  CopyString,
  FillString,
  SetDirection,
  ClearDirection,
  ZeroUpper,
  ZeroAll,
  Gather,
  // From here on, an instruction ends its block.
  Jump,
  JumpIf,
  JumpIfRcxZero,
  Call,
  Return,
  SystemCall,
  Unsupported,
};

// Where a push, jump or call finds its value.
enum class Source : std::uint8_t { Immediate, Register, Memory };
enum class Segment : std::uint8_t { Flat, Fs, Gs };

// Independent of where the code is loaded, so that all processes share what was decoded.
struct Instruction {
  // The memory operand's displacement, an immediate, or a distance from the next instruction.
  std::int32_t constant = 0;
  Stub stub = {};
  DataFlow flow;
  std::uint16_t mnemonic = 0;
  Op op = Op::Unsupported;
  std::uint8_t length = 0;
  std::uint8_t size = 0;  // of the memory operand, the element or LEA's result, in bytes
  std::uint8_t reg = 0;
  std::uint8_t condition = 0;
  Source source = Source::Immediate;

  std::uint8_t base = NoGpr;
  std::uint8_t index = NoGpr;
  std::uint8_t scale = 0;
  Segment segment = Segment::Flat;
  bool relative : 1 = false;  // to the next instruction
  bool address_32 : 1 = false;
  bool loads : 1 = false;
  bool stores : 1 = false;
  bool repeats : 1 = false;
  bool needs_vectors : 1 = false;

  // Only for gathers, whose `index` names a vector register.
  std::uint8_t mask = 0;
  std::uint8_t index_size = 0;
  std::uint8_t lanes = 0;

  bool takes_unknowns() const { return op <= Op::ClockRead && !needs_vectors; }
  bool ends_block() const { return op >= Op::Jump; }
  std::string_view name() const;
};

// Bytes that are no instruction give an unsupported one.
Instruction decode(std::span<const std::uint8_t> bytes, HostCpu& host);

}  // namespace pgoloop::sampler::x86
