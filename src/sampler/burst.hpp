#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace pgoloop::sampler {

using Address = std::uint64_t;
constexpr std::size_t page_bytes = 4096;
// Copies bytes of the sampled process. False if it cannot.
using ReadMemory = std::function<bool(Address address, void* into, std::size_t size)>;

// Stands for "not observed" at either end of a burst, as a kernel address does in a hardware trace.
constexpr Address outside = 0xffff'ffff'ffff'f000;

// Why the look-ahead could not go on.
enum class Cut : std::uint8_t { None, SystemCall, ClockRead, Unsupported, Fault, TooLong };

struct Branch {
  Address from = 0;
  Address to = 0;

  bool operator==(const Branch&) const = default;
};

// What a thread is about to do. All addresses are the trace's, not the process's.
struct Burst {
  Address start = 0;             // where the timer stopped the thread
  std::vector<Branch> branches;  // oldest first
  std::vector<Address> stack;    // at the newest branch: the leaf, then return addresses
  bool in_system_call = false;   // then the time was the kernel's, not that of `start`
  unsigned weight = 1;
  Cut cut = Cut::None;
  Address cut_at = 0;
  std::string_view cut_mnemonic;
};

}  // namespace pgoloop::sampler
