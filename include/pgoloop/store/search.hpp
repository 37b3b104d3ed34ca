// Long lists, a page at a time.
#pragma once

#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

struct Search {
  std::string words;  // each must be somewhere in a row, in any case
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

template <typename Id>
struct Found {
  std::vector<Id> page;  // newest first
  std::int64_t in_all = 0;
};

// By number, status, recipe, revision, date, labels and error.
Found<GenerationId> search_generations(const Store& store, const Search& search);
// By number, state, kind, date and error.
Found<JobId> search_jobs(const Store& store, const Search& search);
// These two leave out generations that stand aside. The list has the newest first.
std::optional<GenerationId> success_before(const Store& store, GenerationId generation);
std::vector<GenerationId> recent_successes(const Store& store, std::int64_t limit);
// The one that made it, unless that has been removed.
std::optional<JobId> job_of(const Store& store, GenerationId generation);
// The one that it makes or gave.
std::optional<GenerationId> generation_of(const Store& store, JobId job);

// The first generation that has a stage.
struct StageOwner {
  GenerationId generation{};
  std::string name;
  bool is_running = false;
};
std::optional<StageOwner> owner_of(const Store& store, StageId stage);

// The uploads of one day, in UTC, for one set of binaries.
struct UploadDay {
  std::string day;
  std::string binaries;  // their names, or build ids if those are not known any more
  std::optional<GenerationId> generation;
  std::int64_t uploads = 0;
  std::int64_t samples = 0;
  std::int64_t pending = 0;
};
// Newest first.
std::vector<UploadDay> upload_days(const Store& store);

}  // namespace pgoloop::store
