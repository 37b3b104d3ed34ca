#include "cache_server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/local_calls.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::remote {
namespace {

// A request may take this long, and more for each byte that it has moved.
constexpr double seconds_to_answer = 4;
constexpr double least_bytes_per_second = 100'000;
// A compile makes two lookups, and is not worth more.
constexpr double most_seconds_for_lookup = 1;
constexpr int lookups_to_judge_by = 4;
constexpr int most_errors_in_a_row = 3;

std::string token() {
  return std::string(trim(environment_value(cache_token_variable)));
}

WebAddress address_of(const RemoteSettings& settings) {
  if (const auto address = parse_web_address(settings.url)) return *address;
  throw bad_input("remote under [cache] is not a URL that pgoloop can use",
                  fmt::format("write it like https://cache.example.org/pgoloop; a password goes into ${}",
                              cache_token_variable));
}

std::string refusal_words(int status) {
  if (token().empty()) return fmt::format("answered {}, and ${} is not set", status, cache_token_variable);
  return fmt::format("refused the token in ${} with status {}", cache_token_variable, status);
}

bool is_refusal(int status) {
  return status == 401 || status == 403;
}

std::string failure_words(httplib::Error error) {
  if (error == httplib::Error::SSLServerVerification)
    return "has a certificate that is not trusted ($SSL_CERT_FILE can name its authority)";
  return fmt::format("cannot be reached ({})", httplib::to_string(error));
}

}  // namespace

void check(const RemoteSettings& settings) {
  if (settings.url.empty()) return;
  address_of(settings);
  if (token() != printable(token()))
    throw bad_input(fmt::format("${} has a control character in it", cache_token_variable),
                    "set it to one line of text");
}

// A connection that is kept open. mutex_ guards its members, other than the atomic ones.
struct CacheServer::Line {
  explicit Line(const WebAddress& address) : client(address.origin) {
    client.set_keep_alive(true);
    client.set_tcp_nodelay(true);
    client.set_url_encode(false);
    client.set_connection_timeout(static_cast<time_t>(seconds_to_answer));
    // The deadline comes first.
    client.set_read_timeout(3600);
    client.set_write_timeout(3600);
    const std::string secret = token();
    if (const std::size_t colon = secret.find(':'); colon != std::string::npos) {
      client.set_basic_auth(secret.substr(0, colon), secret.substr(colon + 1));
    } else if (!secret.empty()) {
      client.set_bearer_token_auth(secret);
    }
  }

  bool is_overdue() const {
    return busy_for->seconds() >
           seconds_to_answer + static_cast<double>(bytes_moved) / least_bytes_per_second;
  }

  httplib::Client client;
  std::optional<Stopwatch> busy_for;
  std::atomic<std::uint64_t> bytes_moved = 0;
  std::atomic<bool> is_unwanted = false;
};

CacheServer& CacheServer::named_by(const RemoteSettings& settings) {
  static std::map<std::pair<std::string, bool>, CacheServer> servers;
  return servers.try_emplace({settings.url, settings.read_only}, settings).first->second;
}

CacheServer::CacheServer(const RemoteSettings& settings)
    : address_(address_of(settings)),
      can_write_(!settings.read_only),
      watchdog_(std::bind_front(&CacheServer::watch_deadlines, this)) {}

CacheServer::~CacheServer() = default;

void CacheServer::watch_deadlines(const std::stop_token& stop) {
  block_signals_in_this_thread();
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::vector<Line*> to_cut;
    bool is_slow = false;
    {
      const std::scoped_lock lock(mutex_);
      for (Line& line : lines_) {
        if (!line.busy_for) continue;
        is_slow |= line.is_overdue() && !line.is_unwanted;
        if (line.is_unwanted || !can_read_) to_cut.push_back(&line);
      }
    }
    if (is_slow) give_up("does not answer in time");
    for (Line* line : to_cut) line->client.stop();
  }
}

void CacheServer::hang_up() {
  const std::scoped_lock lock(mutex_);
  for (Line& line : lines_) line.is_unwanted = true;
}

CacheServer::Line& CacheServer::take_line() {
  const std::scoped_lock lock(mutex_);
  const auto idle = std::ranges::find_if(lines_, [](const Line& line) { return !line.busy_for; });
  Line& line = idle != lines_.end() ? *idle : lines_.emplace_back(address_);
  line.busy_for.emplace();
  line.bytes_moved = 0;
  line.is_unwanted = false;
  return line;
}

std::optional<int> CacheServer::status_of(const Request& request) {
  Line& line = take_line();
  const httplib::Result result = request(line);
  const bool was_unwanted = line.is_unwanted;
  {
    const std::scoped_lock lock(mutex_);
    line.busy_for.reset();
  }
  if (result) return result->status;
  // A connection that was kept open may just have been closed, and one that is refused a body is cut.
  const bool may_pass = result.error() == httplib::Error::Read || result.error() == httplib::Error::Write ||
                        result.error() == httplib::Error::Canceled;
  if (was_unwanted) return std::nullopt;
  if (!may_pass || fails_once_too_often()) give_up(failure_words(result.error()));
  return std::nullopt;
}

bool CacheServer::fails_once_too_often() {
  return ++errors_in_a_row_ >= most_errors_in_a_row;
}

void CacheServer::time_lookup(double seconds) {
  std::unique_lock lock(mutex_);
  lookup_seconds_ += seconds;
  ++lookups_;
  const bool is_slow =
      lookups_ >= lookups_to_judge_by && lookup_seconds_ > most_seconds_for_lookup * lookups_;
  lock.unlock();
  if (is_slow) give_up("takes more than a second for a lookup");
}

Lookup CacheServer::get(const std::string& name, const actions::Sink& sink) {
  if (!can_read_) return Lookup::Failed;
  const Stopwatch waited;
  bool is_found = false;
  std::exception_ptr local_fault;
  const std::optional<int> status = status_of([&](Line& line) {
    const auto on_head = [&](const httplib::Response& response) {
      time_lookup(waited.seconds());
      is_found = response.status == 200;
      return true;
    };
    return line.client.Get(address_.path + "/ac/" + name, on_head, [&](const char* bytes, std::size_t size) {
      if (!is_found) return true;
      line.bytes_moved += size;
      try {
        sink({bytes, size});
      } catch (const std::exception&) {
        local_fault = std::current_exception();
        line.is_unwanted = true;
      }
      return !local_fault;
    });
  });
  if (local_fault) std::rethrow_exception(local_fault);
  if (!status) return Lookup::Failed;
  if (*status == 200 || *status == 404) {
    errors_in_a_row_ = 0;
    return *status == 200 ? Lookup::Found : Lookup::Absent;
  }
  if (is_refusal(*status)) {
    give_up(refusal_words(*status));
  } else if (*status < 500 || fails_once_too_often()) {
    give_up(fmt::format("answered a lookup with status {}", *status));
  }
  return Lookup::Failed;
}

bool CacheServer::put(const std::string& name, std::string_view bytes) {
  constexpr std::size_t block_size = 1 << 16;
  if (!can_write()) return false;
  const std::optional<int> status = status_of([&](Line& line) {
    const auto next_block = [&](std::size_t at, std::size_t left, httplib::DataSink& sink) {
      line.bytes_moved = at + block_size;
      return sink.write(bytes.data() + at, std::min(left, block_size));
    };
    return line.client.Put(address_.path + "/ac/" + name, bytes.size(), next_block,
                           "application/octet-stream");
  });
  if (status && *status < 300) return true;
  if (!status) return false;
  if (*status == 413) {
    note("size",
         fmt::format("refused an upload of {} as too large; raise its limit", format_bytes(bytes.size())));
    return false;
  }
  can_write_ = false;
  const std::string answer =
      is_refusal(*status) ? refusal_words(*status) : fmt::format("answered {}", *status);
  note("upload", fmt::format("takes no uploads: it {}; {}", answer,
                             *status >= 500 ? "it may be full"
                                            : "set read_only = true under [cache] if that is meant"));
  return false;
}

void CacheServer::give_up(const std::string& what_it_did) {
  note("end", what_it_did + ", so the build went on without it");
  can_read_ = false;
}

void CacheServer::note(const std::string& topic, const std::string& what_it_did) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(topics_, topic) > 0) return;
  topics_.push_back(topic);
  notes_.push_back(fmt::format("the cache at {}{} {}", address_.origin, address_.path, what_it_did));
}

Strings CacheServer::take_notes() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(notes_, {});
}

}  // namespace pgoloop::remote
