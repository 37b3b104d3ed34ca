// Reads another process's memory without ever waiting for a page. The thread that would have to supply
// one, through userfaultfd or as a file system's server, may itself be waiting for the sampler.
#pragma once

#include "binaries.hpp"
#include "pgoloop/support/descriptor.hpp"

namespace pgoloop::sampler {

// Whether the kernel fills this mapping's pages by itself, with no side effect.
bool is_safe_to_fault(const Mapping& mapping, std::string_view mountinfo);

// Its type, as in "ext4"; empty if it has no mount.
std::string file_system_of(const Mapping& mapping, std::string_view mountinfo);

class ProcessMemory {
 public:
  // Another thread of the same process may follow, but not an exec.
  void look_through(pid_t thread);

  // Both are for bytes within one page.
  bool read_resident(Address address, void* into, std::size_t size) const;
  // It ignores the page's protection, and fails on a page that userfaultfd has yet to fill.
  bool read_with_fault(Address address, void* into, std::size_t size) const;

 private:
  pid_t thread_ = 0;
  Descriptor page_map_;
  Descriptor memory_;
};

}  // namespace pgoloop::sampler
