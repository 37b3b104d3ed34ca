#include "address_space.hpp"

#include <algorithm>
#include <charconv>

#include "proc_files.hpp"

namespace pgoloop::sampler {
namespace {

constexpr std::string_view vdso = "[vdso]";

std::string_view take_field(std::string_view& line, char end) {
  const std::string_view field = line.substr(0, line.find(end));
  line.remove_prefix(std::min(line.size(), field.size() + 1));
  return field;
}

std::uint64_t take_number(std::string_view& line, char end, int base) {
  const std::string_view field = take_field(line, end);
  std::uint64_t number = 0;
  std::from_chars(field.begin(), field.end(), number, base);
  return number;
}

// 7f1c2a026000-7f1c2a17b000 r-xp 00026000 fe:00 1835    /usr/lib/libc.so.6
Mapping parse_mapping(std::string_view line) {
  Mapping mapping;
  mapping.start = take_number(line, '-', 16);
  mapping.end = take_number(line, ' ', 16);
  const std::string_view permissions = take_field(line, ' ');
  mapping.readable = contains(permissions, "r");
  mapping.writable = contains(permissions, "w");
  mapping.executable = contains(permissions, "x");
  mapping.offset = take_number(line, ' ', 16);
  mapping.device_major = take_number(line, ':', 16);
  mapping.device_minor = take_number(line, ' ', 16);
  mapping.inode = take_number(line, ' ', 10);
  constexpr std::string_view deleted = " (deleted)";
  if (line.ends_with(deleted)) line.remove_suffix(deleted.size());
  mapping.path = trim(line);
  return mapping;
}

}  // namespace

void AddressSpace::begin_burst(pid_t thread) {
  thread_ = thread;
  memory_.look_through(thread);
  ++burst_;
}

bool AddressSpace::reload() {
  if (loaded_in_burst_ == burst_) return false;
  loaded_in_burst_ = burst_;
  std::vector<Entry> fresh;
  std::error_code ignored;
  const std::string program = fs::read_symlink(proc_path(thread_, "exe"), ignored);
  const std::string text = read_proc(thread_, "maps");
  for (std::string_view rest = text; !rest.empty();) {
    Mapping mapping = parse_mapping(take_field(rest, '\n'));
    const bool is_program = mapping.path == program;
    const Entry* before = entry_at(mapping.start);
    if (before != nullptr && before->mapping == mapping) {
      fresh.push_back(*before);
    } else {
      fresh.push_back({.mapping = std::move(mapping), .is_program = is_program});
    }
  }
  entries_ = std::move(fresh);
  return true;
}

AddressSpace::Entry* AddressSpace::entry_at(Address address) {
  const auto found =
      std::ranges::upper_bound(entries_, address, {}, [](const Entry& e) { return e.mapping.end; });
  return found != entries_.end() && found->mapping.start <= address ? &*found : nullptr;
}

AddressSpace::Entry* AddressSpace::code_entry_at(Address address) {
  Entry* entry = entry_at(address);
  if (entry == nullptr || !entry->mapping.executable) return nullptr;
  const Mapping& code = entry->mapping;
  if (entry->identified || (code.inode == 0 && code.path != vdso)) return entry;
  // The map may be older than what is mapped now, and then its path is another file's.
  if (reload()) return code_entry_at(address);
  entry->identified = true;
  for (std::size_t i = entry - entries_.data() + 1; i-- > 0;) {
    const Mapping& header = entries_[i].mapping;
    if (header.inode != code.inode || header.offset != 0) continue;
    entry->loaded =
        binaries_->identify(thread_, std::bind_front(&AddressSpace::read_header, this), code, header.start);
    entry->checked_in_burst = burst_;
    break;
  }
  return entry;
}

// A forked process has not touched its files' first pages, and all its samples would be lost without them. So
// these are fetched from a server too, unless that may be the stopped program itself.
bool AddressSpace::read_header(Address address, void* into, std::size_t size) {
  if (read_mapped(address, into, size)) return true;
  const Entry* entry = entry_at(address);
  return entry != nullptr && entry->mapping.inode != 0 && mounts_ &&
         !entry->mapping.path.starts_with("/dev/") &&
         !file_system_of(entry->mapping, *mounts_).starts_with("fuse") &&
         memory_.read_with_fault(address, into, size);
}

// dlclose and dlopen can put another library at the same address.
bool AddressSpace::is_current(Entry& entry) {
  if (!entry.loaded || entry.is_program || entry.checked_in_burst == burst_) return true;
  const Binary& binary = *entry.loaded->binary;
  std::string now(binary.signature.size(), '\0');
  read_mapped(entry.loaded->bias + binary.signature_address, now.data(), now.size());
  if (now == binary.signature) {
    entry.checked_in_burst = burst_;
    return true;
  }
  entry = {.mapping = entry.mapping};
  return false;
}

CodeRegion AddressSpace::region_of(const Entry& entry) {
  return {.start = entry.mapping.start,
          .end = entry.mapping.end,
          .to_trace = entry.loaded ? entry.loaded->binary->base - entry.loaded->bias : 0,
          .immutable = entry.loaded && !entry.mapping.writable,
          .reads_clock = entry.mapping.path == vdso};
}

std::optional<CodeRegion> AddressSpace::code_at(Address address) {
  Entry* entry = code_entry_at(address);
  if (entry == nullptr || !is_current(*entry)) {
    reload();
    entry = code_entry_at(address);
  }
  if (entry == nullptr || !is_current(*entry)) return std::nullopt;
  return region_of(*entry);
}

std::optional<Address> AddressSpace::trace_address(Address address) {
  const Entry* entry = code_entry_at(address);
  if (entry == nullptr) return std::nullopt;
  return address + region_of(*entry).to_trace;
}

bool AddressSpace::may_fault(Address address) {
  Entry* entry = entry_at(address);
  if (entry == nullptr) return false;
  if (!entry->may_fault) {
    if (!mounts_) mounts_ = read_proc(thread_, "mountinfo");
    entry->may_fault = is_safe_to_fault(entry->mapping, *mounts_);
  }
  return *entry->may_fault;
}

bool AddressSpace::read_mapped(Address address, void* into, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const Address at = address + done;
    const std::size_t count = std::min(size - done, page_bytes - at % page_bytes);
    std::byte* part = static_cast<std::byte*>(into) + done;
    if (!(may_fault(at) && memory_.read_with_fault(at, part, count)) &&
        !memory_.read_resident(at, part, count))
      return false;
    done += count;
  }
  return true;
}

bool AddressSpace::read(Address address, void* into, std::size_t size) {
  if (read_mapped(address, into, size)) return true;
  const Entry* entry = entry_at(address);
  const bool may_have_grown = entry == nullptr || !entry->mapping.readable;
  return may_have_grown && reload() && read_mapped(address, into, size);
}

bool AddressSpace::may_write(Address address) {
  // Memory that the map lacks, or has as reserved, is a heap or stack that has grown since.
  do {
    const Entry* entry = entry_at(address);
    if (entry == nullptr || entry->mapping.writable || !entry->mapping.readable) return true;
  } while (reload());
  return false;
}

}  // namespace pgoloop::sampler
