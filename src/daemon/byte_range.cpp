#include "byte_range.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace pgoloop::daemon {

std::optional<ByteRange> range_in(std::string_view header, std::uint64_t size) {
  llvm::StringRef text = header;
  if (!text.consume_front("bytes=") || !text.contains('-')) return std::nullopt;
  const auto [from, to] = text.split('-');
  std::uint64_t first = 0;
  std::uint64_t last = UINT64_MAX;
  if (!to.empty() && to.getAsInteger(10, last)) return std::nullopt;
  if (from.empty() && !to.empty()) return ByteRange{size - std::min(last, size), std::min(last, size)};
  if (from.getAsInteger(10, first) || last < first) return std::nullopt;
  if (first >= size) return ByteRange{size, 0};
  return ByteRange{first, std::min(last, size - 1) - first + 1};
}

}  // namespace pgoloop::daemon
