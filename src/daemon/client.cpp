#include "pgoloop/daemon/client.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "home.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "pgoloop/support/web_address.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::size_t max_build_ids = 100;

// A server that refuses a body closes the connection under it.
class IgnoreBrokenPipes {
 public:
  ~IgnoreBrokenPipes() { std::signal(SIGPIPE, before_); }

 private:
  void (*before_)(int) = std::signal(SIGPIPE, SIG_IGN);
};

// Nothing if the body is not a JSON object, as from a proxy.
std::optional<Document> object_in(const std::string& body) {
  try {
    Document members;
    members.add(Document::parse(body));
    return members;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The daemon's own refusal is bad input. Anything else may pass, and is a failure.
Document document_of(const httplib::Result& result, const std::string& where) {
  if (!result) {
    throw failure(fmt::format("cannot reach {}: {}", where, httplib::to_string(result.error())),
                  "check that the daemon is running");
  }
  const std::optional<Document> document = object_in(result->body);
  if (result->status < 300 && document) return *document;

  std::string message = fmt::format("{} answered {}, and not as pgoloop does", where, result->status);
  std::string hint = "check the URL, and any proxy in between";
  try {
    const auto error = document.value_or(Document()).get<Document>("error");
    message = printable(error.get("message", message));
    hint = printable(error.get("hint", hint));
  } catch (const Error&) {
    message += ": " + printable(result->body.substr(0, 200));
  }
  const bool may_pass = result->status >= 500 || result->status == 429 || result->status == 408;
  throw Error(may_pass ? ExitStatus::Failed : ExitStatus::BadInput, message, hint);
}

Document call_own(const fs::path& store_root, const std::string& path,
                  const std::optional<std::string>& body) {
  const IgnoreBrokenPipes guard;
  const SocketName socket{Home(store_root)};
  httplib::Client client(socket.get(), 1);
  client.set_address_family(AF_UNIX);
  client.set_read_timeout(600);
  client.set_default_headers({{version_header, PGOLOOP_VERSION}, {"Host", "localhost"}});
  return document_of(body ? client.Post(path, *body, "application/json") : client.Get(path), "the daemon");
}

WebAddress address_of(const Remote& remote) {
  if (const auto address = parse_web_address(remote.url)) return *address;
  throw bad_input(fmt::format("'{}' is not a daemon's URL", printable(remote.url)),
                  "write it like http://127.0.0.1:8470");
}

struct Connection {
  explicit Connection(const Remote& remote)
      : client(address_of(remote).origin), prefix(address_of(remote).path) {
    client.set_bearer_token_auth(remote.token);
    client.set_connection_timeout(10);
    client.set_read_timeout(120);
    client.set_write_timeout(120);
  }

  IgnoreBrokenPipes guard;
  httplib::Client client;
  std::string prefix;
};

Document send_trace(const Remote& remote, const fs::path& trace, const std::string& path) {
  Connection connection(remote);
  const std::string target = connection.prefix + path;
  const Descriptor file = open_file(trace, O_RDONLY);
  const auto block = [&](std::size_t at, std::size_t count, httplib::DataSink& sink) {
    std::array<char, 1 << 16> bytes;
    const ssize_t got =
        ::pread(file.get(), bytes.data(), std::min(count, bytes.size()), static_cast<off_t>(at));
    return got > 0 && sink.write(bytes.data(), got);
  };
  const httplib::Result result =
      connection.client.Post(target, fs::file_size(trace), block, "application/octet-stream");
  if (result || result.error() == httplib::Error::Connection) return document_of(result, remote.url);
  // A refusal in the middle of a body is not heard, so ask what it would be.
  const httplib::Result health = connection.client.Get(connection.prefix + "/v1/health");
  const std::uint64_t limit = document_of(health, remote.url).as<Health>().max_upload_bytes;
  if (fs::file_size(trace) > limit) {
    throw bad_input(fmt::format("the trace is over the daemon's limit of {}", format_bytes(limit)),
                    "record for less long at a time, or raise max_upload under [daemon]");
  }
  if (const httplib::Result empty = connection.client.Post(target); empty && empty->status == 404)
    return document_of(empty, remote.url);
  return document_of(result, remote.url);
}

}  // namespace

std::optional<Health> status(const fs::path& store_root) {
  const Home home(store_root);
  std::error_code not_ours;
  if (!fs::exists(home.lock(), not_ours)) return std::nullopt;
  // While it starts or stops, it holds the lock but does not answer.
  for (const Stopwatch waited; home.is_occupied();
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    try {
      return call_own(store_root, "/v1/health", {}).as<Health>();
    } catch (const Error&) {
      if (waited.seconds() > 30) throw;
    }
  }
  return std::nullopt;
}

JobId submit(const fs::path& store_root, const Order& order) {
  return call_own(store_root, "/v1/jobs", order_text(order)).get<JobId>("job");
}

void stop(const fs::path& store_root) {
  try {
    call_own(store_root, "/v1/shutdown", "");
  } catch (const Error&) {
    // One that was already stopping hangs up.
    if (daemon::status(store_root)) throw;
  }
  FileLock::acquire(Home(store_root).lock(), LockMode::Shared, {});
}

void check_access(const Remote& remote) {
  Connection connection(remote);
  const httplib::Result result = connection.client.Get(connection.prefix + "/v1/health");
  if (result && result->status < 500) document_of(result, remote.url);
}

workflows::Receipt upload(const Remote& remote, const fs::path& trace,
                          const std::function<void(const std::string&)>& on_retry) {
  std::string path = "/v1/samples?";
  Strings build_ids = profile::sampled_build_ids(trace);
  if (build_ids.empty()) {
    throw bad_input(display_path(trace) + " has no samples from a binary with a build id",
                    "record for longer, while the program is busy");
  }
  build_ids.resize(std::min(build_ids.size(), max_build_ids));
  for (const std::string& build_id : build_ids)
    path +=
        (path.ends_with('?') ? "build_id=" : "&build_id=") + httplib::detail::encode_query_param(build_id);
  for (int retry = 0;; ++retry) {
    try {
      return send_trace(remote, trace, path).as<workflows::Receipt>();
    } catch (const Error& error) {
      if (error.status() != ExitStatus::Failed || retry >= remote.retries) throw;
      const std::chrono::seconds delay(1 << std::min(retry, 6));
      on_retry(fmt::format("{}; trying again in {}s", error.what(), delay.count()));
      std::this_thread::sleep_for(delay);
    }
  }
}

}  // namespace pgoloop::daemon
