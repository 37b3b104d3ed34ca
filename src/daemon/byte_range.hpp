#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace pgoloop::daemon {

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;  // 0 if none of it is in the file

  bool operator==(const ByteRange&) const = default;
};

// What a Range header asks of a file of this size. Nothing if the whole is to be sent, which HTTP allows
// for a header that is malformed or has several ranges.
std::optional<ByteRange> range_in(std::string_view header, std::uint64_t size);

}  // namespace pgoloop::daemon
