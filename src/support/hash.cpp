#include "pgoloop/support/hash.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"

namespace pgoloop {

Hasher::Hasher() : state_(std::make_unique<llvm::BLAKE3>()) {}

Hasher::~Hasher() = default;

void Hasher::add(std::string_view bytes) {
  state_->update(llvm::StringRef(bytes));
}

Hash Hasher::finish() {
  return {llvm::toHex(state_->final<16>(), true)};
}

Hash hash_bytes(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

Hash hash_file(const fs::path& path) {
  Hasher hasher;
  for_each_block(path, [&](std::string_view block) { hasher.add(block); });
  return hasher.finish();
}

std::optional<std::string> fault_of(const fs::path& file, const Hash& hash) {
  if (!fs::is_regular_file(file)) return "is missing";
  if (hash_file(file) != hash) return "is damaged, or has changed since it was made";
  return std::nullopt;
}

void require_intact(const fs::path& file, const Hash& hash) {
  if (const auto fault = fault_of(file, hash)) throw Damage(display_path(file) + " " + *fault);
}

}  // namespace pgoloop
