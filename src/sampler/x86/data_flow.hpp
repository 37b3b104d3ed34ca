// Which integer registers and flags an instruction depends on and changes. That lets a burst go on
// past an instruction such as RDTSC for as long as nothing that matters depends on its result.
#pragma once

#include <cstdint>

namespace pgoloop::sampler::x86 {

struct Decoded;

// Bits 0 to 15 are the registers; the status flags follow, in their usual order.
using Locations = std::uint32_t;

constexpr Locations gpr_location(unsigned number) {
  return number < 16 ? 1U << number : 0;
}
constexpr Locations flag_locations(std::uint64_t flags) {
  return static_cast<Locations>(flags << 16);
}

struct DataFlow {
  Locations inputs = 0;    // those that form an address too
  Locations outputs = 0;   // without the stack pointer of a push or pop
  Locations replaced = 0;  // outputs of which nothing old remains
};

DataFlow data_flow(const Decoded& decoded);

}  // namespace pgoloop::sampler::x86
