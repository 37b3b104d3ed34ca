// Samples from other machines, and the binaries that they may come from.
#pragma once

#include "pgoloop/store/stages.hpp"

namespace pgoloop::store {

struct KnownBinary {
  std::string build_id;
  std::string name;
  fs::path file;
  bool has_stacks = true;  // it keeps frame pointers
};

void register_binary(Store& store, const KnownBinary& binary);
// A registered binary, else an output of a successful generation. Throws Damage if it is not as it was.
std::optional<KnownBinary> find_binary(const Store& store, const std::string& build_id);

// False if the same `content` has been uploaded before, however long ago and however it was compressed.
bool add_upload(Store& store, const fs::path& trace, const Hash& content, const Strings& build_ids,
                std::uint64_t samples);

struct Upload {
  Hash trace;
  double received = 0;  // seconds since 1970
  Strings build_ids;
};

// Those that no batch has taken yet, oldest first.
std::vector<Upload> pending_uploads(const Store& store);
std::int64_t count_pending_uploads(const Store& store);

// Uploads of about one age, turned into profiles by one stage. Their traces are then garbage.
struct Batch {
  FinishedStage stage;
  double received = 0;  // the mean
  std::int64_t uploads = 0;
  std::int64_t samples = 0;
};

void add_batch(Store& store, StageId stage, const std::vector<Upload>& uploads);
// Newest first.
std::vector<Batch> batches(const Store& store);
void drop_batch(Store& store, StageId stage);

}  // namespace pgoloop::store
