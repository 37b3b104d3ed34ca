#pragma once

#include <compare>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace llvm {
class BLAKE3;
}

namespace pgoloop {

// The first 128 bits of a BLAKE3 digest, in hexadecimal.
struct Hash {
  std::string hex;

  auto operator<=>(const Hash&) const = default;
};

// For bytes that come in pieces.
class Hasher {
 public:
  Hasher();
  ~Hasher();

  void add(std::string_view bytes);
  Hash finish();

 private:
  std::unique_ptr<llvm::BLAKE3> state_;
};

Hash hash_bytes(std::string_view bytes);
Hash hash_file(const std::filesystem::path& path);

// What is wrong with a file that should have this hash, as in "is missing". Nothing if it has.
std::optional<std::string> fault_of(const std::filesystem::path& file, const Hash& hash);
// Throws Damage if anything is.
void require_intact(const std::filesystem::path& file, const Hash& hash);

}  // namespace pgoloop
