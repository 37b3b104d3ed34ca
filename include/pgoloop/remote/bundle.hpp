// The entries of one key, as one object on a cache server. Each is "NAME SIZE\n" and its bytes.
#pragma once

#include <optional>

#include "pgoloop/support/text.hpp"

namespace pgoloop::remote {

struct BundledEntry {
  std::string name;  // the hash of what its bytes unpack to
  std::string bytes;

  bool operator==(const BundledEntry&) const = default;
};
using Bundle = std::vector<BundledEntry>;

bool is_hash(std::string_view text);

std::string encode(const Bundle& bundle);
// Nothing if it is damaged.
std::optional<Bundle> decode_bundle(std::string_view bytes);

// `entry` first, and as many of the others as a key may have.
Bundle with_newest(BundledEntry entry, const Bundle& others);

}  // namespace pgoloop::remote
