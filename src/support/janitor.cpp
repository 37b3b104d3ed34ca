#include "pgoloop/support/janitor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

// A killed pgoloop's commands have two seconds to end, and may write until then.
void remove_patiently(const fs::path& path) {
  constexpr int tries = 40;
  for (int i = 0; i < tries; ++i) {
    try {
      return remove_tree(path);
    } catch (const fs::filesystem_error& error) {
      if (error.code() != std::errc::directory_not_empty) return;
      ::usleep(100'000);
    }
  }
}

[[noreturn]] void serve_as_janitor(int orders) {
  // Its own name and session keep it alive when pgoloop is killed by its name or its group.
  ::prctl(PR_SET_NAME, "child-janitor");
  ::setsid();
  ::dup2(orders, STDIN_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t got = 0; (got = ::read(STDIN_FILENO, block.data(), block.size())) > 0;)
    text.append(block.data(), got);
  // Half a path could name a folder above the one that was meant.
  text.erase(text.rfind('\0') + 1);
  for (const std::string& path : split(text, '\0')) remove_patiently(path);
  ::_exit(0);
}

}  // namespace

Janitor::Janitor() {
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw os_error("start", "a process");
  const Descriptor reading_end(ends[0]);
  orders_ = Descriptor(ends[1]);
  process_ = ::fork();
  if (process_ < 0) throw os_error("start", "a process");
  if (process_ > 0) return;
  orders_.close();
  serve_as_janitor(reading_end.get());
}

Janitor::~Janitor() {
  orders_.close();
  TEMP_FAILURE_RETRY(::waitpid(process_, nullptr, 0));
}

void Janitor::remove_later(const fs::path& path) {
  write_all(orders_.get(), path.string() + '\0', "the list of temporary files");
}

}  // namespace pgoloop
