// The ELF files that bursts pass through. llvm-profgen keeps one load address per file, so each
// distinct file gets one address range in the trace, wherever and however often it was loaded.
#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "burst.hpp"

namespace pgoloop::sampler {

// A line of /proc/PID/maps.
struct Mapping {
  Address start = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  std::uint64_t device_major = 0;
  std::uint64_t device_minor = 0;
  std::uint64_t inode = 0;
  bool readable = false;
  bool writable = false;
  bool executable = false;
  std::string path;

  bool operator==(const Mapping&) const = default;
};

struct Binary {
  std::string path;
  std::string build_id;  // hexadecimal; empty if the file has none
  pid_t first_seen_in = 0;
  Address base = 0;  // trace address = base + the address in the ELF file
  // The executable segments, from the page of the first: ELF addresses and file offset.
  Address text_start = 0;
  Address text_end = 0;
  std::uint64_t text_offset = 0;
  // Bytes that tell this file from another one loaded in its place, and their ELF address.
  std::string signature;
  Address signature_address = 0;
};

struct LoadedBinary {
  const Binary* binary = nullptr;
  Address bias = 0;  // process address = bias + the address in the ELF file
};

class Binaries {
 public:
  // Reads the process's memory and not the file, which may be gone, rebuilt or in a container.
  // `header` is where the file's first bytes are mapped.
  std::optional<LoadedBinary> identify(pid_t thread, const ReadMemory& read, const Mapping& code,
                                       Address header);

  const std::deque<Binary>& all() const { return all_; }
  const Binary* holding(Address trace_address) const;

 private:
  std::deque<Binary> all_;
  std::map<std::string, const Binary*> by_identity_;
};

}  // namespace pgoloop::sampler
