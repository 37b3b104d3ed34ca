#include "machine.hpp"

#include <algorithm>
#include <utility>

namespace pgoloop::sampler::x86 {
namespace {

// Beyond this, following one REP instruction would hold the thread for too long.
constexpr std::uint64_t max_string_bytes = 128 << 10;

}  // namespace

void Machine::start(pid_t thread, const ThreadRegisters& registers) {
  thread_ = thread;
  cpu_ = integer_registers(registers);
  has_vectors_ = false;
  unknown_ = 0;
  met_unknown_ = false;
}

Cut Machine::execute(const Instruction& instruction) {
  if (instruction.needs_vectors && !has_vectors_) {
    has_vectors_ = read_vector_registers(thread_, vectors_);
    if (!has_vectors_) return Cut::Fault;
  }
  Address next = cpu_.pc + instruction.length;
  const bool all_known = unknown_ == 0 && !memory_.has_unknowns();
  const Cut cut = all_known ? perform(instruction, next) : perform_with_unknowns(instruction, next);
  if (cut == Cut::None) cpu_.pc = next;
  return cut;
}

// The instruction runs on whatever stale values there are, and its results are marked afterwards.
Cut Machine::perform_with_unknowns(const Instruction& instruction, Address& next) {
  if (instruction.op == Op::Nop || instruction.op == Op::Opaque || instruction.op == Op::ClockRead ||
      instruction.op >= Op::SystemCall) {
    return perform(instruction, next);
  }
  const DataFlow& flow = instruction.flow;
  const Locations address =
      instruction.op == Op::Lea ? 0 : gpr_location(instruction.base) | gpr_location(instruction.index);
  memory_.set_tainted((flow.inputs & unknown_) != 0);
  const Cut cut = (address & unknown_) != 0 ? Cut::Fault : perform(instruction, next);
  const bool tainted = memory_.is_tainted();
  memory_.set_tainted(false);
  if (!tainted) {
    unknown_ &= ~flow.replaced;
    return cut;
  }
  unknown_ |= flow.outputs;
  met_unknown_ = cut != Cut::None || !instruction.takes_unknowns() || (unknown_ & gpr_location(Rsp)) != 0;
  if (!met_unknown_) return Cut::None;
  return origin_.op == Op::ClockRead ? Cut::ClockRead : Cut::Unsupported;
}

Cut Machine::perform(const Instruction& instruction, Address& next) {
  std::uint64_t value = 0;
  switch (instruction.op) {
    case Op::Nop:
      break;
    case Op::Host:
      return run_on_host(instruction);
    case Op::Lea:
      load_address(instruction);
      break;
    case Op::Push:
      return checked(read_source(instruction, value) && push(value));
    case Op::Pop:
      return checked(pop(cpu_.gpr[instruction.reg]));
    case Op::Opaque:
    case Op::ClockRead:
      if ((instruction.flow.outputs & gpr_location(Rsp)) != 0) return Cut::Unsupported;
      unknown_ |= instruction.flow.outputs;
      origin_ = instruction;
      break;
    case Op::Leave:
      cpu_.gpr[Rsp] = cpu_.gpr[Rbp];
      return checked(pop(cpu_.gpr[Rbp]));
    case Op::CopyString:
    case Op::FillString:
      return run_string(instruction);
    case Op::SetDirection:
    case Op::ClearDirection:
      cpu_.backwards = instruction.op == Op::SetDirection;
      break;
    case Op::ZeroUpper:
      clear_vectors(16);
      break;
    case Op::ZeroAll:
      clear_vectors(0);
      break;
    case Op::Gather:
      return gather(instruction);
    case Op::Jump:
      return checked(read_source(instruction, next));
    case Op::JumpIf:
      if (holds(instruction.condition)) next += instruction.constant;
      break;
    case Op::JumpIfRcxZero:
      if (cpu_.gpr[Rcx] == 0) next += instruction.constant;
      break;
    case Op::Call:
      return checked(read_source(instruction, value) && push(std::exchange(next, value)));
    case Op::Return:
      if (!pop(next)) return memory_.failure();
      cpu_.gpr[Rsp] += instruction.constant;
      break;
    case Op::SystemCall:
      return Cut::SystemCall;

    case Op::Unsupported:
      return Cut::Unsupported;
  }
  return Cut::None;
}

Address Machine::address_of(const Instruction& instruction, std::uint64_t index) const {
  Address address = instruction.constant + index * instruction.scale;
  if (instruction.base != NoGpr) address += cpu_.gpr[instruction.base];
  if (instruction.relative) address += cpu_.pc + instruction.length;
  if (instruction.address_32) address = static_cast<std::uint32_t>(address);
  if (instruction.segment == Segment::Flat) return address;
  return address + (instruction.segment == Segment::Fs ? cpu_.fs_base : cpu_.gs_base);
}

Address Machine::address_of(const Instruction& instruction) const {
  return address_of(instruction, instruction.index != NoGpr ? cpu_.gpr[instruction.index] : 0);
}

bool Machine::read_source(const Instruction& instruction, std::uint64_t& value) {
  if (instruction.source == Source::Memory)
    return memory_.read(address_of(instruction), &value, sizeof value);
  value = instruction.source == Source::Register ? cpu_.gpr[instruction.reg] : address_of(instruction);
  return true;
}

bool Machine::push(std::uint64_t value) {
  cpu_.gpr[Rsp] -= sizeof value;
  return memory_.write(cpu_.gpr[Rsp], &value, sizeof value);
}

bool Machine::pop(std::uint64_t& value) {
  // In this order, since `value` may be the stack pointer.
  cpu_.gpr[Rsp] += sizeof value;
  return memory_.read(cpu_.gpr[Rsp] - sizeof value, &value, sizeof value);
}

// A condition code is one of eight tests, negated by its lowest bit.
bool Machine::holds(unsigned condition) const {
  const auto flag = [this](unsigned bit) { return (cpu_.flags >> bit & 1) != 0; };
  const bool carry = flag(0);
  const bool parity = flag(2);
  const bool zero = flag(6);
  const bool sign = flag(7);
  const bool overflow = flag(11);
  const bool less = sign != overflow;
  const std::array tests = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
  return tests[condition / 2] != (condition % 2 != 0);
}

void Machine::load_address(const Instruction& instruction) {
  const Address address = address_of(instruction);
  std::uint64_t& target = cpu_.gpr[instruction.reg];
  if (instruction.size == 2) {
    std::memcpy(&target, &address, 2);
  } else {
    target = instruction.size == 4 ? static_cast<std::uint32_t>(address) : address;
  }
}

void Machine::clear_vectors(std::size_t from_byte) {
  for (auto& vector : std::span(vectors_.vector).first(16))
    std::ranges::fill(std::span(vector).subspan(from_byte), 0);
}

Cut Machine::run_on_host(const Instruction& instruction) {
  if (instruction.size == 0) return host_.run(instruction.stub) ? Cut::None : Cut::Fault;
  const Address address = address_of(instruction);
  std::uint8_t* cell = host_.state().cell.data();
  if (instruction.loads && !memory_.read(address, cell, instruction.size)) return memory_.failure();
  if (!host_.run(instruction.stub)) return Cut::Fault;
  return checked(!instruction.stores || memory_.write(address, cell, instruction.size));
}

Cut Machine::run_string(const Instruction& instruction) {
  const std::uint64_t count = instruction.repeats ? cpu_.gpr[Rcx] : 1;
  if (count > max_string_bytes / instruction.size) return Cut::TooLong;
  const bool copies = instruction.op == Op::CopyString;
  std::array<std::uint8_t, 16 << 10> buffer;
  // Many elements at once, unless a copy would read what it has just written.
  const std::size_t total = count * instruction.size;
  const std::size_t batch = std::min(total, buffer.size());
  const bool singly = cpu_.backwards || (copies && cpu_.gpr[Rdi] - cpu_.gpr[Rsi] < batch);
  const std::size_t most = singly ? instruction.size : batch;
  std::memcpy(buffer.data(), &cpu_.gpr[Rax], instruction.size);
  for (std::size_t filled = instruction.size; !copies && filled < most; filled *= 2) {
    std::memcpy(&buffer[filled], buffer.data(), filled);
  }
  for (std::size_t done = 0; done < total; done += most) {
    const std::size_t size = std::min(most, total - done);
    const std::uint64_t step = cpu_.backwards ? -size : size;
    if (copies && !memory_.read(cpu_.gpr[Rsi], buffer.data(), size)) return memory_.failure();
    if (!memory_.write(cpu_.gpr[Rdi], buffer.data(), size)) return memory_.failure();
    if (copies) cpu_.gpr[Rsi] += step;
    cpu_.gpr[Rdi] += step;
  }
  if (instruction.repeats) cpu_.gpr[Rcx] = 0;
  return Cut::None;
}

Cut Machine::gather(const Instruction& instruction) {
  auto& target = vectors_.vector[instruction.reg];
  auto& mask = vectors_.vector[instruction.mask];
  const std::size_t size = instruction.size;
  for (std::size_t lane = 0; lane < instruction.lanes; ++lane) {
    if ((mask[(lane + 1) * size - 1] & 0x80) == 0) continue;
    std::int64_t index = 0;
    std::memcpy(&index, &vectors_.vector[instruction.index][lane * instruction.index_size],
                instruction.index_size);
    if (instruction.index_size == 4) index = static_cast<std::int32_t>(index);
    if (!memory_.read(address_of(instruction, index), &target[lane * size], size)) return memory_.failure();
  }
  std::ranges::fill(std::span(target).subspan(instruction.lanes * size), 0);
  mask = {};
  return Cut::None;
}

}  // namespace pgoloop::sampler::x86
