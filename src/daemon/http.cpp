#include "http.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>

#include "admission.hpp"
#include "byte_range.hpp"
#include "home.hpp"
#include "limited_server.hpp"
#include "log.hpp"
#include "pgoloop/report/jobs.hpp"

namespace pgoloop::daemon {
namespace {

// Some clients hear no answer until they have sent it all.
constexpr std::uint64_t max_drained_bytes = 1 << 20;

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && value >= 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::string> match(const Route& route, const std::string& path) {
  const std::size_t open = route.path.find('{');
  if (open == std::string::npos) return path == route.path ? std::optional("") : std::nullopt;
  const std::string after = route.path.substr(route.path.find('}') + 1);
  if (path.size() <= open + after.size() || !path.starts_with(route.path.substr(0, open)) ||
      !path.ends_with(after))
    return std::nullopt;
  return path.substr(open, path.size() - open - after.size());
}

HttpError too_large(const Route& route) {
  return {413, bad_input(fmt::format("the body is over this route's limit of {}",
                                     format_bytes(route.max_body_bytes)),
                         "send less at a time; for uploads, the limit is max_upload under [daemon]")};
}

void set_error(httplib::Response& response, int code, const Error& error) {
  response.status = code;
  if (code == 401) response.set_header("WWW-Authenticate", "Basic realm=\"pgoloop\"");
  response.set_content(Document{{"error", report::error_json(error)}}.text() + "\n", "application/json");
}

int status_for(const std::exception& exception) {
  const Error error = as_error(exception);
  const auto* http = dynamic_cast<const HttpError*>(&exception);
  int code = 400;
  if (error.status() == ExitStatus::Failed || dynamic_cast<const Damage*>(&exception) != nullptr) code = 500;
  if (error.status() >= ExitStatus::Interrupted) code = 503;
  if (http != nullptr) code = http->code();
  if (code == 500) log_error(error.what());
  return code;
}

// A label may move between two parts of a download, which If-Range lets a client notice.
void send_file(const Reply& reply, const httplib::Request& request, httplib::Response& response) {
  const auto file = std::make_shared<Descriptor>(open_file(reply.file, O_RDONLY));
  const std::uint64_t size = fs::file_size(reply.file);
  const std::string tag = fmt::format("\"{}\"", reply.file.filename().string());
  const bool is_same = !request.has_header("If-Range") || request.get_header_value("If-Range") == tag;
  const std::optional<ByteRange> asked =
      is_same ? range_in(request.get_header_value("Range"), size) : std::nullopt;
  if (asked && asked->count == 0) {
    response.set_header("Content-Range", fmt::format("bytes */{}", size));
    throw HttpError(416,
                    bad_input(fmt::format("the file has only {} bytes", size), "ask for a range within it"));
  }
  const ByteRange range = asked.value_or(ByteRange{0, size});
  response.set_header("ETag", tag);
  response.set_header("Accept-Ranges", "bytes");
  if (asked) {
    response.status = 206;
    response.set_header("Content-Range",
                        fmt::format("bytes {}-{}/{}", range.first, range.first + range.count - 1, size));
  }
  response.set_content_provider(range.count, reply.content_type,
                                [file, range](std::size_t at, std::size_t count, httplib::DataSink& sink) {
                                  std::array<char, 1 << 16> block;
                                  const ssize_t got =
                                      ::pread(file->get(), block.data(), std::min(count, block.size()),
                                              static_cast<off_t>(range.first + at));
                                  return got > 0 && sink.write(block.data(), got);
                                });
}

// Through a provider, since the library would compress a plain body at its slowest setting.
void send(Reply reply, const httplib::Request& request, httplib::Response& response) {
  response.status = reply.status;
  if (!reply.file.empty()) return send_file(reply, request, response);
  const auto body = std::make_shared<std::string>(std::move(reply.body));
  response.set_content_provider(
      body->size(), reply.content_type, [body](std::size_t at, std::size_t count, httplib::DataSink& sink) {
        return at < body->size() && sink.write(body->data() + at, std::min(count, body->size() - at));
      });
}

}  // namespace

Strings Request::all(const std::string& parameter) const {
  Strings values;
  for (auto [at, end] = query.equal_range(parameter); at != end; ++at) values.push_back(at->second);
  return values;
}

std::int64_t Request::number(const std::string& parameter, std::int64_t otherwise, std::int64_t most) const {
  const Strings given = all(parameter);
  const auto value = given.empty() ? otherwise : whole_number(given.back());
  if (value && *value <= most) return *value;
  throw bad_input(fmt::format("'{}' cannot be '{}'", parameter, printable(given.back())),
                  fmt::format("use a whole number up to {}", most));
}

Reply json_reply(const Document& document, int status) {
  return {status, "application/json", document.text() + "\n"};
}

Reply html_reply(std::string page, int status) {
  return {status, "text/html; charset=utf-8", std::move(page)};
}

Endpoint parse_listen(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const auto port = whole_number(text.substr(colon + 1));
  if (!port || *port > 65535)
    throw bad_input(fmt::format("cannot listen on '{}'", printable(text)), "write PORT or HOST:PORT");
  std::string host = colon == std::string::npos ? "" : text.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {host.empty() ? "127.0.0.1" : host, static_cast<int>(*port)};
}

class Listener::Server {
 public:
  Server(Endpoint endpoint, const std::vector<Route>& routes, const ErrorPages& pages)
      : endpoint_(std::move(endpoint)), admission_(endpoint_.token), routes_(routes), pages_(pages) {
    using Outcome = httplib::Server::HandlerResponse;
    http_.set_default_headers({{version_header, PGOLOOP_VERSION}, {"X-Content-Type-Options", "nosniff"}});
    http_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (request.method == "POST") return Outcome::Unhandled;
      answer(request, response, nullptr);
      return Outcome::Handled;
    });
    http_.Post("[^]*", [this](const httplib::Request& request, httplib::Response& response,
                              const httplib::ContentReader& reader) { answer(request, response, &reader); });
    http_.set_error_handler([](const httplib::Request&, httplib::Response& response) {
      if (!response.has_header("Content-Type"))
        set_error(
            response, response.status,
            bad_input("the request is malformed or too long",
                      "its headers may have " + format_bytes(max_head_bytes) + "; GET /v1 lists the routes"));
    });
    http_.set_logger([](const httplib::Request& request, const httplib::Response& response) {
      if (request.method != "GET" || response.status >= 400)
        log_info(fmt::format("{:.20} {:.200} {} {}", request.method, request.path, response.status,
                             request.remote_addr));
    });
    bind();
  }

  ~Server() { http_.stop(); }

  void start() {
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    while (!http_.is_running()) std::this_thread::yield();
  }

  std::string url() const {
    return fmt::format("http://{}:{}",
                       contains(endpoint_.host, ":") ? "[" + endpoint_.host + "]" : endpoint_.host,
                       *endpoint_.port);
  }

 private:
  void bind() {
    int socket = -1;
    // The library's default, SO_REUSEPORT, would let two daemons share a port in silence.
    http_.set_socket_options([&socket](int made) {
      const int on = 1;
      ::setsockopt(socket = made, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    if (!endpoint_.port) http_.set_address_family(AF_UNIX);
    errno = EADDRNOTAVAIL;
    const bool takes_any = endpoint_.port == 0;
    if (takes_any) endpoint_.port = std::max(http_.bind_to_any_port(endpoint_.host), 0);
    if (takes_any ? endpoint_.port == 0 : !http_.bind_to_port(endpoint_.host, endpoint_.port.value_or(1))) {
      if (!endpoint_.port) throw os_error("create", "the daemon's socket");
      throw bad_input(os_error("listen on", url()).what(), "choose another address with --listen");
    }
    // The library's backlog is 5.
    ::listen(socket, SOMAXCONN);
  }

  const Route& route_for(const httplib::Request& request) const {
    if (endpoint_.port && !admission_.admits(request)) {
      throw HttpError(
          401, bad_input("the token is missing or wrong",
                         "send 'Authorization: Bearer TOKEN'; 'pgoloop daemon status' names its file"));
    }
    const Route* other_method = nullptr;
    for (const Route& route : routes_) {
      if (!match(route, request.path)) continue;
      other_method = &route;
      if (route.method != (request.method == "HEAD" ? "GET" : request.method)) continue;
      if (route.access == Access::Token || !endpoint_.port) return route;
      throw HttpError(403,
                      bad_input("only the daemon's owner may do that", "use the Unix socket in the store"));
    }
    if (other_method != nullptr)
      throw HttpError(405, bad_input("this route does not take that method", "use " + other_method->method));
    if (asks_for_page(request)) throw HttpError(404, bad_input("there is no such page", "check the address"));
    throw HttpError(404, bad_input("there is no such route", "this is pgoloop " PGOLOOP_VERSION
                                                             " with API v1; GET /v1 lists the routes"));
  }

  static void read_body(const Route& route, const httplib::ContentReader& reader,
                        const std::function<void(std::string_view)>& visit) {
    std::uint64_t bytes = 0;
    const bool whole = reader([&](const char* data, std::size_t count) {
      // Counted again, since it may be chunked or compressed.
      bytes += count;
      if (bytes > route.max_body_bytes) throw too_large(route);
      visit({data, count});
      return true;
    });
    if (!whole) throw bad_input("the body was cut short or is malformed", "send it again");
  }

  // A browser is not challenged, since its dialog would hide the page that says what the password is.
  void refuse(const httplib::Request& request, httplib::Response& response,
              const std::exception& exception) const {
    const int status = status_for(exception);
    if (!asks_for_page(request)) return set_error(response, status, as_error(exception));
    try {
      const bool was_wrong = is_sign_in(request) || request.has_header("Authorization");
      send(html_reply(status == 401 ? pages_.sign_in(was_wrong) : pages_.other(status, as_error(exception)),
                      status),
           request, response);
    } catch (const std::exception& without_pages) {
      set_error(response, 500, as_error(without_pages));
    }
  }

  void answer(const httplib::Request& request, httplib::Response& response,
              const httplib::ContentReader* reader) const {
    const auto length = whole_number(request.get_header_value("Content-Length"));
    bool unread = reader != nullptr && !request.is_multipart_form_data();
    try {
      if (endpoint_.port && is_sign_in(request)) {
        unread = false;
        if (admission_.sign_in(request, *reader, response)) return;
      }
      const Route& route = route_for(request);
      LimitedServer::trust_client();
      if (length && std::cmp_greater(*length, route.max_body_bytes)) throw too_large(route);
      const auto body = [&](const std::function<void(std::string_view)>& visit) {
        if (!unread)
          throw HttpError(
              415, bad_input("a form is not accepted", "send the bytes alone, as curl's --data-binary does"));
        if (!length && !request.has_header("Transfer-Encoding"))
          throw HttpError(411, bad_input("the request has no valid Content-Length", "add it"));
        unread = false;
        read_body(route, *reader, visit);
      };
      send(route.handle(
               {*match(route, request.path), request.params, request.get_header_value(version_header), body}),
           request, response);
    } catch (const std::exception& exception) {
      refuse(request, response, exception);
      const bool is_small = length && std::cmp_less_equal(*length, max_drained_bytes) &&
                            !request.has_header("Content-Encoding") &&
                            !request.has_header("Transfer-Encoding");
      const int code = response.status;
      if (unread && is_small) (*reader)([](const char*, std::size_t) { return true; });
      response.status = code;
    }
  }

  Endpoint endpoint_;
  Admission admission_;
  const std::vector<Route>& routes_;
  const ErrorPages& pages_;
  LimitedServer http_;
  std::jthread thread_;
};

Listener::Listener(const Endpoint& endpoint, const std::vector<Route>& routes, const ErrorPages& pages)
    : server_(std::make_unique<Server>(endpoint, routes, pages)) {}

Listener::~Listener() = default;

void Listener::start() {
  server_->start();
}

std::string Listener::url() const {
  return server_->url();
}

}  // namespace pgoloop::daemon
