// What is mapped where in one process. Following mmap calls would stop the program at each, so the
// map is read again when an address is not in it or a library's signature has changed.
#pragma once

#include <optional>
#include <vector>

#include "process_memory.hpp"

namespace pgoloop::sampler {

struct CodeRegion {
  Address start = 0;
  Address end = 0;
  Address to_trace = 0;    // added to a process address
  bool immutable = false;  // what was decoded at a trace address stays valid
  bool reads_clock = false;

  bool holds(Address address) const { return start <= address && address < end; }
};

class AddressSpace {
 public:
  explicit AddressSpace(Binaries& binaries) : binaries_(&binaries) {}

  // The process is looked at through this stopped thread until the next call.
  void begin_burst(pid_t thread);

  // Checked against the process, for code that is about to be decoded.
  std::optional<CodeRegion> code_at(Address address);
  // From the map as last read, for return addresses, which may be garbage.
  std::optional<Address> trace_address(Address address);
  bool may_write(Address address);

  // Fails where a page is absent and only the program, a server or a device could supply it.
  bool read(Address address, void* into, std::size_t size);
  // The same by the map as last read, so that entries stay where they are.
  bool read_mapped(Address address, void* into, std::size_t size);

 private:
  struct Entry {
    Mapping mapping;
    bool identified = false;
    bool is_program = false;
    std::optional<bool> may_fault;
    std::optional<LoadedBinary> loaded;
    std::uint64_t checked_in_burst = 0;
  };

  // False if the map was already read in this burst.
  bool reload();
  Entry* entry_at(Address address);
  Entry* code_entry_at(Address address);
  bool read_header(Address address, void* into, std::size_t size);
  bool is_current(Entry& entry);
  bool may_fault(Address address);
  static CodeRegion region_of(const Entry& entry);

  Binaries* binaries_;
  ProcessMemory memory_;
  std::optional<std::string> mounts_;
  std::vector<Entry> entries_;
  pid_t thread_ = 0;
  std::uint64_t burst_ = 0;
  std::uint64_t loaded_in_burst_ = 0;
};

}  // namespace pgoloop::sampler
