#include "pgoloop/daemon/daemon.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <sys/random.h>
#include <unistd.h>

#include <thread>

#include "home.hpp"
#include "log.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "routes.hpp"
#include "scheduler.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::chrono::milliseconds pause(30);
constexpr std::size_t min_token_bytes = 16;

FileLock move_in(const Home& home) {
  fs::create_directory(home.root);
  fs::permissions(home.root, fs::perms::owner_all);
  fs::create_directory(home.orders());
  // A client that looks, or a daemon that is just dying, holds it for a moment.
  for (const Stopwatch waited; waited.seconds() < 2; std::this_thread::sleep_for(pause)) {
    if (auto lock = FileLock::try_acquire(home.lock(), LockMode::Exclusive)) return std::move(*lock);
  }
  throw bad_input("a daemon is already running for this store", "see 'pgoloop daemon status'");
}

std::string read_token(const fs::path& file, const Home& home) {
  if (file == home.token() && !fs::exists(file)) {
    std::array<std::uint8_t, 24> random = {};
    if (::getentropy(random.data(), random.size()) != 0) throw os_error("make", "a token");
    replace_secret_file(file, llvm::toHex(random, true) + "\n");
  }
  require_input_file(file, "the token file", 4096);
  std::string token(trim(read_file(file)));
  if (token.size() >= min_token_bytes && printable(token) == token) return token;
  throw bad_input(
      fmt::format("{} must hold one line of at least {} characters", display_path(file), min_token_bytes),
      "remove token_file under [daemon] to have a token made");
}

void schedule(Scheduler& scheduler, const Service& service) {
  for (std::string last_fault; !service.asked_to_stop; std::this_thread::sleep_for(pause)) {
    try {
      throw_if_interrupted();
      scheduler.step();
      last_fault.clear();
    } catch (const std::exception& exception) {
      if (as_error(exception).status() >= ExitStatus::Interrupted) return;
      // Such as a full disk, which may pass.
      if (std::exchange(last_fault, exception.what()) != exception.what()) log_error(last_fault);
    }
    if (!store::Store::exists(service.spec.store)) return log_error("the store has been removed");
  }
}

void serve(const DaemonSpec& spec, Echo echo, const std::function<void()>& on_ready) {
  const config::DaemonSettings& settings = spec.config.daemon;
  if (settings.refresh_label) store::check_label_name(*settings.refresh_label);
  std::optional<Endpoint> network =
      settings.listen.empty() ? std::nullopt : std::optional(parse_listen(settings.listen));
  defer_interrupts();
  store::Store store(spec.store, store::Purpose::Create);
  const Home home(spec.store);
  const FileLock occupied = move_in(home);
  open_log(home.log(), *settings.log_bytes, echo);

  Service service{spec, {.socket = home.socket(), .log = home.log()}};
  add_api_routes(service);
  add_page_routes(service);
  Scheduler scheduler(spec, store);
  std::optional<Listener> remote;
  if (network) {
    const fs::path token_file =
        settings.token_file.empty() ? home.token() : spec.project / settings.token_file;
    network->token = read_token(token_file, home);
    remote.emplace(*network, service.routes, service.error_pages);
    service.addresses.url = remote->url();
    service.addresses.token_file = token_file;
    remote->start();
  }
  const SocketName socket(home);
  fs::remove(home.socket());
  Listener local({socket.get()}, service.routes, service.error_pages);
  fs::permissions(home.socket(), fs::perms::owner_read | fs::perms::owner_write);
  local.start();
  log_info(fmt::format("pgoloop " PGOLOOP_VERSION " serves {}{}", spec.store.string(),
                       remote ? " on " + remote->url() : ""));
  on_ready();
  schedule(scheduler, service);
  log_info("stopping");
  fs::remove(home.socket());
}

// Why the daemon did not start.
struct StartFault {
  ExitStatus status = ExitStatus::Failed;
  std::string message;
  std::string hint;

  void fields(auto& field) {
    field("status", status);
    field("message", message);
    field("hint", hint);
  }
};

// Tells the starter, through descriptor 3, nothing if all is well and else the error.
[[noreturn]] void become_daemon(const DaemonSpec& spec, int pipe) {
  constexpr int starter = 3;
  ::setsid();
  ::dup2(pipe, starter);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::dup2(::open("/dev/null", O_RDWR), stream);
  ::closefrom(starter + 1);
  Descriptor untold(starter);
  try {
    serve(spec, Echo::None, [&] { untold.close(); });
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    if (untold)
      write_all(starter, exact_text(StartFault{error.status(), error.what(), error.hint()}), "the starter");
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

void serve_in_foreground(const DaemonSpec& spec) {
  serve(spec, Echo::StandardError, [] {});
}

void start_in_background(const DaemonSpec& spec) {
  std::array<int, 2> ends = {};
  if (::pipe(ends.data()) != 0) throw os_error("start", "the daemon");
  const Descriptor from_daemon(ends[0]);
  const pid_t child = ::fork();
  if (child == 0) become_daemon(spec, ends[1]);
  ::close(ends[1]);
  if (child < 0) throw os_error("start", "the daemon");
  std::string told;
  std::array<char, 4096> block;
  for (ssize_t got = 0; (got = ::read(from_daemon.get(), block.data(), block.size())) > 0;)
    told.append(block.data(), got);
  if (told.empty()) return;
  const auto fault = Document::parse(told).as<StartFault>();
  throw Error(fault.status, fault.message, fault.hint);
}

}  // namespace pgoloop::daemon
