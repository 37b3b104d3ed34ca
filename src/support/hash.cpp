#include "pgoloop/support/hash.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include "pgoloop/support/files.hpp"

namespace pgoloop {
namespace {

Hash finish(llvm::BLAKE3& hasher) {
  return {llvm::toHex(hasher.final<16>(), true)};
}

}  // namespace

Hash hash_bytes(std::string_view bytes) {
  llvm::BLAKE3 hasher;
  hasher.update(llvm::StringRef(bytes));
  return finish(hasher);
}

Hash hash_file(const fs::path& path) {
  llvm::BLAKE3 hasher;
  for_each_block(path, [&](std::string_view block) { hasher.update(llvm::StringRef(block)); });
  return finish(hasher);
}

}  // namespace pgoloop
