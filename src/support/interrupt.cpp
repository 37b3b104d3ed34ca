#include "pgoloop/support/interrupt.hpp"

#include <csignal>

#include "pgoloop/support/error.hpp"

namespace pgoloop {
namespace {

volatile std::sig_atomic_t received = 0;

}  // namespace

void defer_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { received = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before = {};
    sigaction(signal, nullptr, &before);
    // nohup, and a shell's background jobs, ignore some on purpose.
    if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (received == 0) return;
  throw Error(received == SIGINT ? ExitStatus::Interrupted : ExitStatus::Terminated, "interrupted",
              "run the same command again to go on from the last finished stage");
}

}  // namespace pgoloop
