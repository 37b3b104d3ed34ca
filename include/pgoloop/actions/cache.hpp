// Keeps the results of actions by key. Nothing here throws: a fault of the cache is a miss.
#pragma once

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/actions/calls.hpp"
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
  // Through the helper at `remote`, what it lacks is fetched from a server, and what it has is uploaded.
  explicit Cache(CacheFolder folder, std::string remote = "")
      : folder_(std::move(folder)), remote_(std::move(remote)) {}

  bool has_remote() const { return !remote_.empty(); }
  // These only save time, by asking the server for many things at once.
  void fetch_entries(const std::vector<Hash>& keys) const;
  void fetch_absent(const std::vector<Output>& outputs) const;

  const CacheFolder& folder() const { return folder_; }

  // The first entry that `fits`, the one used last coming first.
  std::optional<Entry> find(const Hash& key, const std::function<bool(const Entry&)>& fits) const;
  void add(const Hash& key, const Entry& entry) const;

  std::optional<Output> keep(const fs::path& file) const;
  // False if the output is gone or damaged. `file` may then be incomplete.
  bool restore(const Output& output, const fs::path& file) const;

 private:
  void call(const CacheCall& request) const;
  void offer(const Hash& key, const fs::path& file, const Entry& entry, bool is_new) const;
  bool unpack_output(const Output& output, const fs::path& file) const;

  CacheFolder folder_;
  std::string remote_;
};

}  // namespace pgoloop::actions
