#include "admission.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Base64.h>

#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::size_t max_form_bytes = 4096;

// As hashes, so that the time of the comparison tells nothing.
bool is_same(std::string_view shown, std::string_view secret) {
  return hash_bytes(shown) == hash_bytes(secret);
}

// It may also be the password of any user.
std::string token_in(const httplib::Request& request) {
  const std::string header = request.get_header_value("Authorization");
  if (llvm::StringRef(header).starts_with_insensitive("Bearer ")) return header.substr(7);
  std::vector<char> decoded;
  if (!header.starts_with("Basic ") || llvm::errorToBool(llvm::decodeBase64(header.substr(6), decoded)))
    return "";
  const std::string pair(decoded.begin(), decoded.end());
  return pair.substr(pair.find(':') + 1);
}

}  // namespace

bool asks_for_page(const httplib::Request& request) {
  return !request.path.starts_with("/v1") && contains(request.get_header_value("Accept"), "text/html");
}

bool is_sign_in(const httplib::Request& request) {
  return request.method == "POST" && asks_for_page(request) &&
         request.get_header_value("Content-Type").starts_with("application/x-www-form-urlencoded");
}

Admission::Admission(std::string token)
    : token_(std::move(token)),
      cookie_("pgoloop-" + hash_bytes("name " + token_).hex.substr(0, 6) + "=" +
              hash_bytes("cookie " + token_).hex) {}

bool Admission::admits(const httplib::Request& request) const {
  if (is_same(token_in(request), token_)) return true;
  if (request.method != "GET" && request.method != "HEAD") return false;
  return std::ranges::any_of(split(request.get_header_value("Cookie"), ';'),
                             [&](const std::string& cookie) { return is_same(trim(cookie), cookie_); });
}

bool Admission::sign_in(const httplib::Request& request, const httplib::ContentReader& form,
                        httplib::Response& response) const {
  std::string text;
  form(
      [&](const char* bytes, std::size_t size) { return text.append(bytes, size).size() <= max_form_bytes; });
  httplib::Params fields;
  httplib::detail::parse_query_text(text, fields);
  const auto password = fields.find("password");
  if (password == fields.end() || !is_same(trim(password->second), token_)) return false;
  const bool is_behind_tls = request.get_header_value("X-Forwarded-Proto") == "https";
  // With no Path it is for the folder of this page, wherever a proxy has put that.
  response.set_header("Set-Cookie", cookie_ + "; HttpOnly; SameSite=Lax; Max-Age=2592000" +
                                        (is_behind_tls ? "; Secure" : ""));
  response.set_header("Location", "?" + httplib::detail::params_to_query_str(request.params));
  response.status = 303;
  return true;
}

}  // namespace pgoloop::daemon
