// A stopped process's memory as the look-ahead sees it. Blocks are fetched on first use and writes
// stay in the copy, so the process itself is never changed.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <set>
#include <vector>

#include "burst.hpp"

namespace pgoloop::sampler {

class MemoryView {
 public:
  using WriteCheck = std::function<bool(Address)>;

  // Forgets everything. `may_write` is asked once for each block that is written.
  void reset(ReadMemory fetch, WriteCheck may_write);

  bool read(Address address, void* into, std::size_t size) {
    if (has_unknowns()) note_read(address, size);
    return each_part(address, size, Use::Read, [into](std::byte* bytes, std::size_t done, std::size_t count) {
      std::memcpy(static_cast<std::byte*>(into) + done, bytes, count);
    });
  }
  bool write(Address address, const void* from, std::size_t size) {
    if (tainted_ || has_unknowns()) note_write(address, size);
    return each_part(address, size, Use::Write,
                     [from](std::byte* bytes, std::size_t done, std::size_t count) {
                       std::memcpy(bytes, static_cast<const std::byte*>(from) + done, count);
                     });
  }

  // While the view is tainted, what is written is unknown. Reading an unknown byte taints it.
  void set_tainted(bool tainted) { tainted_ = tainted; }
  bool is_tainted() const { return tainted_; }
  bool has_unknowns() const { return !unknown_bytes_.empty(); }

  // Why the last access failed.
  Cut failure() const { return used_ == max_blocks ? Cut::TooLong : Cut::Fault; }

 private:
  static constexpr std::size_t block_size = 1024;
  static constexpr std::size_t max_blocks = 512;
  static constexpr std::size_t table_size = 2 * max_blocks;

  enum class Use { Read, Write, Overwrite };

  struct Slot {
    Address block = 0;
    std::uint32_t epoch = 0;
    std::uint16_t index = 0;
    bool writable = false;
  };

  template <typename Copy>
  bool each_part(Address address, std::size_t size, Use use, const Copy& copy) {
    for (std::size_t done = 0; done < size;) {
      const std::size_t offset = (address + done) % block_size;
      const std::size_t count = std::min(size - done, block_size - offset);
      const bool overwrites = use == Use::Write && count == block_size;
      std::byte* bytes = block_at(address + done - offset, overwrites ? Use::Overwrite : use);
      if (bytes == nullptr) return false;
      copy(bytes + offset, done, count);
      done += count;
    }
    return true;
  }

  std::byte* block_at(Address block, Use use);
  void note_read(Address address, std::size_t size);
  void note_write(Address address, std::size_t size);

  ReadMemory fetch_;
  WriteCheck may_write_;
  std::set<Address> unknown_bytes_;
  bool tainted_ = false;
  // A slot of an earlier epoch is free, which makes a reset cost nothing.
  std::uint32_t epoch_ = 0;
  std::size_t used_ = 0;
  std::array<Slot, table_size> table_ = {};
  std::vector<std::byte> blocks_ = std::vector<std::byte>(max_blocks * block_size);
};

}  // namespace pgoloop::sampler
