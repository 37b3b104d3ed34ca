// Keeps the results of actions by key. Nothing here throws: a fault of the cache is a miss.
#pragma once

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/actions/inputs.hpp"

namespace pgoloop::actions {

struct Output {
  std::string path;
  std::string hash;
  bool executable = false;

  void fields(const auto& visit) {
    visit("path", path);
    visit("hash", hash);
    visit("executable", executable);
  }
};

// One successful run of an action.
struct Entry {
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  Printed printed;
  std::string finding;  // anything that the caller worked out from the run
};

class Cache {
 public:
  explicit Cache(CacheFolder folder) : folder_(std::move(folder)) {}

  const CacheFolder& folder() const { return folder_; }

  // The first entry that `fits`, the one used last coming first.
  std::optional<Entry> find(const Hash& key, const std::function<bool(const Entry&)>& fits) const;
  void add(const Hash& key, const Entry& entry) const;

  std::optional<Output> keep(const fs::path& file) const;
  // False if the output is gone or damaged. `file` may then be incomplete.
  bool restore(const Output& output, const fs::path& file) const;

 private:
  CacheFolder folder_;
};

}  // namespace pgoloop::actions
