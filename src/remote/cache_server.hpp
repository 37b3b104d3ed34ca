// A plain HTTP server that keeps bytes by name. Once it has been slow or has failed it is left alone, so that
// it costs a build little time.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "pgoloop/actions/packed_files.hpp"
#include "pgoloop/remote/settings.hpp"
#include "pgoloop/support/text.hpp"
#include "pgoloop/support/web_address.hpp"

namespace httplib {
class Client;
class Result;
}  // namespace httplib

namespace pgoloop::remote {

enum class Lookup { Found, Absent, Failed };

// Any thread may use it.
class CacheServer {
 public:
  // The same object each time, so that a later build of this process does not try a dead server again.
  static CacheServer& named_by(const RemoteSettings& settings);

  explicit CacheServer(const RemoteSettings& settings);
  ~CacheServer();

  bool can_read() const { return can_read_; }
  bool can_write() const { return can_read_ && can_write_; }

  // `name` is 64 hexadecimal digits. `sink` may have had a part of it if that failed.
  Lookup get(const std::string& name, const actions::Sink& sink);
  bool put(const std::string& name, std::string_view bytes);
  // Cuts short the requests that are under way, and does not hold that against the server.
  void hang_up();

  // Of those with the same topic only the first is kept.
  void note(const std::string& topic, const std::string& what_it_did);
  Strings take_notes();

 private:
  struct Line;
  using Request = std::function<httplib::Result(Line&)>;

  // Nothing if there was no answer.
  std::optional<int> status_of(const Request& request);
  Line& take_line();
  void watch_deadlines(const std::stop_token& stop);
  bool fails_once_too_often();
  void time_lookup(double seconds);
  void give_up(const std::string& what_it_did);

  WebAddress address_;
  std::atomic<bool> can_read_ = true;
  std::atomic<bool> can_write_;
  std::atomic<int> errors_in_a_row_ = 0;

  std::mutex mutex_;
  std::list<Line> lines_;
  int lookups_ = 0;
  double lookup_seconds_ = 0;
  Strings topics_;
  Strings notes_;
  std::jthread watchdog_;
};

}  // namespace pgoloop::remote
