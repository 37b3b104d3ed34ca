#include "memory_view.hpp"

namespace pgoloop::sampler {

void MemoryView::reset(ReadMemory fetch, WriteCheck may_write) {
  fetch_ = std::move(fetch);
  may_write_ = std::move(may_write);
  used_ = 0;
  unknown_bytes_.clear();
  if (++epoch_ != 0) return;
  table_ = {};
  epoch_ = 1;
}

void MemoryView::note_read(Address address, std::size_t size) {
  const auto next = unknown_bytes_.lower_bound(address);
  if (next != unknown_bytes_.end() && *next - address < size) tainted_ = true;
}

void MemoryView::note_write(Address address, std::size_t size) {
  auto next = unknown_bytes_.lower_bound(address);
  while (!tainted_ && next != unknown_bytes_.end() && *next - address < size)
    next = unknown_bytes_.erase(next);
  for (std::size_t i = 0; tainted_ && i < size; ++i) unknown_bytes_.insert(address + i);
}

std::byte* MemoryView::block_at(Address block, Use use) {
  std::size_t position = (block / block_size * 0x9e37'79b9'7f4a'7c15U >> 40) % table_size;
  while (table_[position].epoch == epoch_ && table_[position].block != block) {
    position = (position + 1) % table_size;
  }
  Slot& slot = table_[position];
  if (slot.epoch != epoch_) {
    if (used_ == max_blocks) return nullptr;
    if (use != Use::Overwrite && !fetch_(block, &blocks_[used_ * block_size], block_size)) return nullptr;
    slot = {.block = block, .epoch = epoch_, .index = static_cast<std::uint16_t>(used_++)};
  }
  if (use != Use::Read && !slot.writable) {
    if (!may_write_(block)) return nullptr;
    slot.writable = true;
  }
  return &blocks_[slot.index * block_size];
}

}  // namespace pgoloop::sampler
