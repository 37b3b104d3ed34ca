#include "emulator.hpp"

namespace pgoloop::sampler::x86 {
namespace {

constexpr std::size_t max_block_length = 64;
constexpr std::size_t max_instructions_per_burst = 30'000;
constexpr std::size_t max_cached_instructions = 600'000;
constexpr std::size_t headroom = 1024;  // instructions that a burst in new code decodes

bool is_conditional(Op op) {
  return op == Op::JumpIf || op == Op::JumpIfRcxZero;
}

}  // namespace

void Emulator::prepare() {
  if (instructions_.size() > max_cached_instructions || host_.is_nearly_full()) {
    instructions_.clear();
    blocks_.clear();
    host_.clear();
  }
  // Copying, rehashing and page faults would otherwise happen while a thread is held.
  instructions_.reserve(max_cached_instructions + 2 * max_instructions_per_burst);
  blocks_.reserve(blocks_.size() + headroom / 2);
  if (const std::size_t used = instructions_.size(); used + headroom > touched_) {
    touched_ = used + 2 * headroom;
    instructions_.resize(touched_);
    instructions_.resize(used);
  }
  host_.prepare();
}

bool Emulator::start(pid_t thread, const ThreadRegisters& registers, AddressSpace& space) {
  machine_.start(thread, registers);
  space_ = &space;
  region_ = {};
  executed_ = 0;
  return enter(machine_.registers().pc);
}

bool Emulator::enter(Address address) {
  if (region_.holds(address)) return true;
  const std::optional<CodeRegion> region = space_->code_at(address);
  if (region) region_ = *region;
  return region.has_value();
}

Emulator::Block Emulator::decode_block(Address address) {
  Block block = {.first = static_cast<std::uint32_t>(instructions_.size())};
  while (block.count < max_block_length && region_.holds(address)) {
    std::array<std::uint8_t, max_instruction_length> bytes;
    std::size_t size = bytes.size();
    if (!memory_.read(address, bytes.data(), size)) {
      size = page_bytes - address % page_bytes;
      if (size >= bytes.size() || !memory_.read(address, bytes.data(), size)) break;
    }
    const Instruction& instruction = instructions_.emplace_back(decode({bytes.data(), size}, host_));
    ++block.count;
    address += instruction.length;
    if (instruction.ends_block()) break;
  }
  return block;
}

std::span<const Instruction> Emulator::block_at(Address address) {
  Block uncached;
  Block& block = region_.immutable ? blocks_[address + region_.to_trace] : uncached;
  if (block.count == 0) block = decode_block(address);
  return std::span(instructions_).subspan(block.first, block.count);
}

Stretch Emulator::run_to_branch() {
  const IntegerRegisters& cpu = machine_.registers();
  while (executed_ < max_instructions_per_burst) {
    if (!enter(cpu.pc)) return {.cut = Cut::Fault, .branch = {trace_pc()}};
    const std::span<const Instruction> block = block_at(cpu.pc);
    if (block.empty()) return {.cut = memory_.failure(), .branch = {trace_pc()}};
    executed_ += block.size();
    Address from = 0;
    for (const Instruction& instruction : block) {
      from = trace_pc();
      Cut cut = machine_.execute(instruction);
      if (cut == Cut::None) continue;
      // The kernel's time data cannot be read from another process.
      if (cut == Cut::Fault && region_.reads_clock) cut = Cut::ClockRead;
      return {.cut = cut, .branch = {from}, .mnemonic = machine_.culprit(instruction)};
    }
    const Instruction& last = block.back();
    const Address after = from + last.length;
    if (!last.ends_block() || (is_conditional(last.op) && trace_pc() == after)) continue;
    if (!enter(cpu.pc)) return {.cut = Cut::Fault, .branch = {from}, .mnemonic = last.name()};
    return {.branch = {from, trace_pc()}, .return_address = last.op == Op::Call ? after : 0};
  }
  return {.cut = Cut::TooLong, .branch = {trace_pc()}};
}

Landing Emulator::landing() {
  constexpr std::size_t inner_position = 2;
  Landing landing;
  Address address = machine_.registers().pc;
  Address inner = 0;
  for (std::size_t position = 0; region_.holds(address);) {
    const std::span<const Instruction> block = block_at(address);
    if (block.empty()) break;
    for (const Instruction& instruction : block) {
      if (instruction.op == Op::Push && instruction.source == Source::Register && instruction.reg == Rbp) {
        landing.sets_up_frame = true;
      }
      if (instruction.op == Op::Return) return landing;
      if (position == inner_position) inner = address + region_.to_trace;
      if (position > inner_position) {
        landing.inner_address = inner;
        return landing;
      }
      // What follows a jump, or a call that does not return, may be another function.
      if (position < inner_position && instruction.ends_block() && !is_conditional(instruction.op))
        return landing;
      address += instruction.length;
      ++position;
    }
  }
  return landing;
}

}  // namespace pgoloop::sampler::x86
