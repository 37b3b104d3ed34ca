// Lines of text over a descriptor, which is all that an engine is sure to pass on unchanged.
#pragma once

#include <array>
#include <optional>

#include "pgoloop/support/descriptor.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::cluster {

class LineReader {
 public:
  // The lines that one read completes. Nothing at the end of the stream.
  std::optional<Strings> read(int descriptor) {
    std::array<char, 1 << 16> block;
    const ssize_t size = TEMP_FAILURE_RETRY(::read(descriptor, block.data(), block.size()));
    if (size <= 0) return std::nullopt;
    rest_.append(block.data(), size);
    const std::size_t whole = rest_.rfind('\n') + 1;
    Strings lines = split(std::string_view(rest_).substr(0, whole), '\n');
    rest_.erase(0, whole);
    return lines;
  }

 private:
  std::string rest_;
};

}  // namespace pgoloop::cluster
