#include "pgoloop/report/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <cstdio>

#include "pgoloop/support/process.hpp"

namespace pgoloop::report {
namespace {

// CI services end jobs that stay silent.
constexpr double seconds_between_signs_of_life = 15;
constexpr const char* clear_line = "\r\x1b[K";

std::string line_for(const store::Event& event, const std::string& state) {
  return std::string(trim(fmt::format("{:<14} {:>7}  {}", printable(event.stage), state, event.message)));
}

std::size_t terminal_columns() {
  winsize size = {};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress() : live_(::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb") {}

void Progress::print(const std::string& line) const {
  std::fprintf(stderr, "%s%s\n", live_ ? clear_line : "", line.c_str());
}

void Progress::operator()(const store::Event& event) {
  using Kind = store::EventKind;
  const std::string time = format_seconds(event.seconds);
  switch (event.kind) {
    case Kind::Started:
    case Kind::Progress:
      if (live_ && event.kind == Kind::Started && !event.message.empty()) {
        print(line_for(event, "started"));
      } else if (live_) {
        const std::string line = fmt::format("{:.{}}", line_for(event, time), terminal_columns() - 1);
        std::fprintf(stderr, "%s%s", clear_line, line.c_str());
      } else if (event.kind == Kind::Started ||
                 event.seconds >= last_sign_of_life_ + seconds_between_signs_of_life) {
        last_sign_of_life_ = event.seconds;
        print(line_for(event, event.kind == Kind::Started ? "started" : time));
      }
      return;
    case Kind::Finished:
      return print(line_for(event, time));
    case Kind::Reused:
      return print(line_for(event, "reused"));
    case Kind::Failed:
      return print(line_for(event, "failed"));
    case Kind::Note:
      return print("note: " + event.message);
  }
}

}  // namespace pgoloop::report
