// HTTP in this project's terms: who may call which route, size limits, and errors as JSON or as pages.
#pragma once

#include <map>
#include <memory>

#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::daemon {

struct Request {
  std::string name;  // what stood for the {placeholder} in the route's path
  std::multimap<std::string, std::string> query;
  std::string client_version;
  // Not read until it is asked for, so that a refusal is quick.
  std::function<void(const std::function<void(std::string_view)>&)> read_body;

  Strings all(const std::string& parameter) const;
  std::int64_t number(const std::string& parameter, std::int64_t otherwise, std::int64_t most) const;
};

struct Reply {
  int status = 200;
  std::string content_type;
  std::string body;
  fs::path file;  // sent in place of `body`; its name changes with its content
};

Reply json_reply(const Document& document, int status = 200);
Reply html_reply(std::string page, int status = 200);

// Any other bad input is a 400.
class HttpError : public Error {
 public:
  HttpError(int code, const Error& error) : Error(error), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

enum class Access { Token, Owner };

struct Route {
  std::string method;
  std::string path;
  Access access = Access::Token;
  std::function<Reply(const Request&)> handle;
  std::uint64_t max_body_bytes = 0;
};

// What a browser gets in place of JSON.
struct ErrorPages {
  std::function<std::string(bool was_wrong)> sign_in;
  std::function<std::string(int status, const Error&)> other;
};

struct Endpoint {
  std::string host;  // or the name of a Unix socket
  std::optional<int> port;
  std::string token;
};

// "8470", "host:8470" or "[::1]:8470".
Endpoint parse_listen(const std::string& text);

class Listener {
 public:
  // Bound from here on, but silent until start().
  Listener(const Endpoint& endpoint, const std::vector<Route>& routes, const ErrorPages& pages);
  ~Listener();
  void start();
  std::string url() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace pgoloop::daemon
