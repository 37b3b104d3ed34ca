// Who may use the TCP listener: whoever shows the token, or a browser that has signed in with it.
#pragma once

#include <httplib.h>

namespace pgoloop::daemon {

bool asks_for_page(const httplib::Request& request);
// The form of the sign-in page, which is sent to whichever page was asked for.
bool is_sign_in(const httplib::Request& request);

class Admission {
 public:
  explicit Admission(std::string token);

  bool admits(const httplib::Request& request) const;
  // If the form has the token, sends the browser back to its page with a cookie. False if it has not.
  bool sign_in(const httplib::Request& request, const httplib::ContentReader& form,
               httplib::Response& response) const;

 private:
  std::string token_;
  // It lets a browser read, and does not give the token away. Its name differs among the daemons of one host.
  std::string cookie_;
};

}  // namespace pgoloop::daemon
