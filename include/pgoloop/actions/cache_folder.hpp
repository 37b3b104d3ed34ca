// The action cache on disk. Any file of it may be damaged or removed at any time, which costs only a miss.
//
//   actions/KEY/ID               what one run of an action read, and the hashes of what it gave
//   blobs/HASH                   a file that an action gave, compressed
//   backends-GROUP/llvmcache-*   an object of one ThinLTO backend, for lld to read
//
// A file's modification time is that of its last use.
#pragma once

#include <cstdint>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::actions {

// A source file has one entry for each state of its headers, and a lookup may have to check them all.
constexpr std::size_t max_entries_of_a_key = 8;

struct CacheFolder {
  fs::path root;

  fs::path entries_of(const Hash& key) const { return root / "actions" / key.hex.substr(0, 2) / key.hex; }
  fs::path blob(const std::string& hash) const { return root / "blobs" / hash.substr(0, 2) / hash; }
  fs::path backends_of(const Hash& group) const { return root / ("backends-" + group.hex); }

  // The store's cache/ also has Bazel's files.
  static bool owns(const std::string& name) {
    return name == "actions" || name == "blobs" || name.starts_with("backends-");
  }
};

// Removes the files that were used longest ago until the rest fit. Gives the bytes freed.
std::uint64_t trim_cache(const CacheFolder& cache, std::uint64_t max_bytes);
// The same, unless another build has just done it.
void trim_cache_when_due(const CacheFolder& cache, std::uint64_t max_bytes);

}  // namespace pgoloop::actions
