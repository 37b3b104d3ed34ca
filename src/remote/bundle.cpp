#include "pgoloop/remote/bundle.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include "pgoloop/actions/cache_folder.hpp"

namespace pgoloop::remote {

bool is_hash(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string encode(const Bundle& bundle) {
  std::string bytes;
  for (const BundledEntry& entry : bundle)
    bytes += fmt::format("{} {}\n{}", entry.name, entry.bytes.size(), entry.bytes);
  return bytes;
}

std::optional<Bundle> decode_bundle(std::string_view bytes) {
  Bundle bundle;
  for (llvm::StringRef rest = bytes; !rest.empty();) {
    const auto [head, body] = rest.split('\n');
    const auto [name, digits] = head.split(' ');
    std::size_t size = 0;
    if (!is_hash(name) || digits.getAsInteger(10, size) || size > body.size()) return std::nullopt;
    bundle.push_back({name.str(), body.take_front(size).str()});
    rest = body.drop_front(size);
  }
  if (bundle.size() > actions::max_entries_of_a_key) return std::nullopt;
  return bundle;
}

Bundle with_newest(BundledEntry entry, const Bundle& others) {
  Bundle bundle = {std::move(entry)};
  for (const BundledEntry& other : others) {
    if (other.name != bundle.front().name && bundle.size() < actions::max_entries_of_a_key)
      bundle.push_back(other);
  }
  return bundle;
}

}  // namespace pgoloop::remote
