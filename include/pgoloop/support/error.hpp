#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace pgoloop {

enum class ExitStatus : int {
  Done = 0,
  Failed = 1,    // a build, a workload or the machine
  BadInput = 2,  // usage, configuration or an input file
  Refused = 3,   // a check turned the result down
  Interrupted = 130,
  Terminated = 143,
};

// The one error type: what went wrong, what to do about it, and how the program ends.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message, std::string hint = {})
      : std::runtime_error(message), status_(status), hint_(std::move(hint)) {}

  ExitStatus status() const { return status_; }
  const std::string& hint() const { return hint_; }

 private:
  ExitStatus status_;
  std::string hint_;
};

// Something in the store is not as it was written. Code that passes over bad input must not pass over this.
class Damage : public Error {
 public:
  explicit Damage(const std::string& message,
                  std::string hint = "'pgoloop doctor --store' shows what is affected, and can set it aside")
      : Error(ExitStatus::BadInput, message, std::move(hint)) {}
};

inline Error failure(const std::string& message, std::string hint = {}) {
  return {ExitStatus::Failed, message, std::move(hint)};
}
inline Error bad_input(const std::string& message, std::string hint) {
  return {ExitStatus::BadInput, message, std::move(hint)};
}
inline Error refusal(const std::string& message, std::string hint) {
  return {ExitStatus::Refused, message, std::move(hint)};
}

// "cannot ACTION SUBJECT: REASON", with the reason and a hint taken from errno.
Error os_error(std::string_view action, std::string_view subject, ExitStatus status = ExitStatus::Failed);

// Any exception as an Error, so that each has a message, a hint and an exit status.
Error as_error(const std::exception& exception);

}  // namespace pgoloop
