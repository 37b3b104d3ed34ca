#include "process_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "proc_files.hpp"

namespace pgoloop::sampler {

std::string file_system_of(const Mapping& mapping, std::string_view mountinfo) {
  // 36 35 0:52 / /mnt rw,relatime - fuse.sshfs host: rw
  const std::size_t mount =
      mountinfo.find(fmt::format(" {}:{} ", mapping.device_major, mapping.device_minor));
  const std::size_t dash = mountinfo.find(" - ", mount);
  if (dash == std::string_view::npos) return "";
  const std::string_view rest = mountinfo.substr(dash + 3);
  return std::string(rest.substr(0, rest.find(' ')));
}

bool is_safe_to_fault(const Mapping& mapping, std::string_view mountinfo) {
  const std::string& path = mapping.path;
  const bool is_device = path.starts_with("/dev/") && !path.starts_with("/dev/shm/") && path != "/dev/zero";
  if (!mapping.readable || is_device || path.starts_with("/sys/") || path.starts_with("anon_inode:"))
    return false;
  const std::string type = file_system_of(mapping, mountinfo);
  constexpr std::array served = {"fuse", "nfs", "cifs", "smb", "9p", "ceph"};
  return std::ranges::none_of(served, [&](const char* name) { return type.starts_with(name); });
}

void ProcessMemory::look_through(pid_t thread) {
  if (std::exchange(thread_, thread) != 0) return;
  page_map_ = open_proc(thread, "pagemap");
  memory_ = open_proc(thread, "mem");
}

bool ProcessMemory::read_resident(Address address, void* into, std::size_t size) const {
  constexpr int present_bit = 63;
  std::uint64_t entry = 0;
  ::pread(page_map_.get(), &entry, sizeof entry, static_cast<off_t>(address / page_bytes * sizeof entry));
  // Only its owner and root can open those files, though others may be allowed to trace.
  return (!memory_ || entry >> present_bit != 0) && read_process(thread_, address, into, size);
}

bool ProcessMemory::read_with_fault(Address address, void* into, std::size_t size) const {
  return ::pread(memory_.get(), into, size, static_cast<off_t>(address)) == static_cast<ssize_t>(size);
}

}  // namespace pgoloop::sampler
