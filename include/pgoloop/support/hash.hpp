#pragma once

#include <compare>
#include <filesystem>
#include <string>
#include <string_view>

namespace pgoloop {

// The first 128 bits of a BLAKE3 digest, in hexadecimal.
struct Hash {
  std::string hex;

  auto operator<=>(const Hash&) const = default;
};

Hash hash_bytes(std::string_view bytes);
Hash hash_file(const std::filesystem::path& path);

}  // namespace pgoloop
