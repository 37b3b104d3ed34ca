// Stands between the shims of one build and a cache server. It moves files of the local cache both ways.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/actions/calls.hpp"
#include "pgoloop/remote/bundle.hpp"
#include "pgoloop/remote/settings.hpp"
#include "pgoloop/support/local_calls.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::remote {

class CacheServer;

class Relay {
 public:
  Relay(const RemoteSettings& settings, actions::CacheFolder folder);
  ~Relay();

  // Empty if the server has been given up.
  std::string address() const;

  // Waits a while for the uploads that are left, and gives what the user should know.
  Strings finish(const Tick& tick);
  // As in "3 MB fetched".
  Strings traffic() const;

 private:
  std::string answer(const std::string& request, const std::stop_token& stop);
  bool is_first_time(const std::string& what);
  std::optional<Bundle> bundle_of(const std::string& key);
  void fetch_entries(const std::string& key);
  void fetch_blob(const std::string& hash);
  void keep_if_intact(const fs::path& file);
  void upload_offers(const std::stop_token& stop);
  void upload(const actions::CacheCall& offer, const std::stop_token& stop);
  bool put(const std::string& name, std::string_view bytes);

  CacheServer& server_;
  actions::CacheFolder folder_;
  Stopwatch lifetime_;
  std::atomic<std::uint64_t> bytes_fetched_ = 0;
  std::atomic<std::uint64_t> bytes_uploaded_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<std::string> seen_;
  std::deque<actions::CacheCall> offers_;
  std::size_t unfinished_offers_ = 0;

  std::vector<std::jthread> uploaders_;
  CallServer calls_;
};

}  // namespace pgoloop::remote
