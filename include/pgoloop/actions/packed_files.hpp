// Files of the cache, in zstd frames whose checksums show damage.
#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop::actions {

using Sink = std::function<void(std::string_view)>;
using Source = std::function<void(const Sink&)>;

// Others see the whole file or none. It is not synced, since one that a crash damages is only a miss.
void publish(const fs::path& file, const Source& bytes);
void publish_packed(const fs::path& file, const Source& bytes);

// Throws if the file is missing or damaged, perhaps after `sink` has had some of it.
void unpack(const fs::path& file, const Sink& sink);

void mark_used(const fs::path& file);

}  // namespace pgoloop::actions
