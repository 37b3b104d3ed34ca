#include "pgoloop/actions/observation.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstring>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::actions {
namespace {

// A file in memory that the command inherits. Its processes and threads may all append at once.
class SharedFile {
 public:
  SharedFile() : file_(::memfd_create("pgoloop", 0)) {
    if (!file_ || ::fcntl(file_.get(), F_SETFL, O_APPEND) != 0) throw os_error("create", "a file in memory");
  }

  int descriptor() const { return file_.get(); }
  std::string text() const { return read_file("/proc/self/fd/" + std::to_string(file_.get())); }

 private:
  Descriptor file_;
};

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

int run(Command command, const posix_spawn_file_actions_t* streams) {
  Strings environment = environment_with(command.variables);
  pid_t child = 0;
  errno = ::posix_spawn(&child, command.argv[0].c_str(), streams, nullptr, pointers_to(command.argv).data(),
                        pointers_to(environment).data());
  int status = 0;
  if (errno != 0 || ::waitpid(child, &status, 0) < 0) throw os_error("run", command.argv[0]);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::vector<Access> parse_events(std::string_view bytes) {
  std::vector<Access> accesses;
  while (bytes.size() >= sizeof(Event)) {
    Event event;
    std::memcpy(&event, bytes.data(), sizeof(event));
    bytes.remove_prefix(sizeof(event));
    const std::string_view path = bytes.substr(0, event.path_size);
    bytes.remove_prefix(path.size());
    accesses.push_back({event.seen, event.thread, std::string(path), event.version, event.thread_seconds});
  }
  return accesses;
}

// An encoded observation is this, what was printed, and the events.
struct Head {
  std::int64_t exit_status = 0;
  double seconds = 0;
  std::size_t output_size = 0;
  std::size_t errors_size = 0;
  std::size_t events_size = 0;
};

template <typename Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

Strings environment_with(const std::map<std::string, std::string>& variables) {
  Strings environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) environment.push_back(text);
  }
  for (const auto& [name, value] : variables) environment.push_back(name + "=" + value);
  return environment;
}

std::string encode(const Observation& run) {
  std::string events;
  for (const Access& access : run.accesses) {
    const auto path_size = static_cast<std::uint32_t>(access.path.size());
    events += bytes_of(Event{access.seen, access.thread, path_size, access.thread_seconds, access.version});
    events += access.path;
  }
  const Printed& printed = run.printed;
  const Head head{run.exit_status, run.seconds, printed.output.size(), printed.errors.size(), events.size()};
  return bytes_of(head) + printed.output + printed.errors + events;
}

Observation decode_observation(std::string_view bytes) {
  const auto take = [&](std::size_t size) {
    if (size > bytes.size()) throw failure("what a node observed is cut short");
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  Head head;
  std::memcpy(&head, take(sizeof head).data(), sizeof head);
  Observation run{.exit_status = static_cast<int>(head.exit_status), .seconds = head.seconds};
  run.printed.output = take(head.output_size);
  run.printed.errors = take(head.errors_size);
  run.accesses = parse_events(take(head.events_size));
  return run;
}

Observation observe(const Command& command, const fs::path& observer) {
  const SharedFile output;
  const SharedFile errors;
  const SharedFile events;
  // LD_PRELOAD cannot name a path that has a space or a colon in it.
  const Descriptor library(::open(observer.c_str(), O_RDONLY));
  if (!library) throw os_error("open", observer.string());
  Command observed = command;
  observed.variables["LD_PRELOAD"] =
      "/proc/self/fd/" + std::to_string(library.get()) + " " + environment_value("LD_PRELOAD");
  observed.variables[events_variable] = std::to_string(events.descriptor());

  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, errors.descriptor(), STDERR_FILENO);
  const Stopwatch clock;
  const int exit_status = run(observed, &streams);
  ::posix_spawn_file_actions_destroy(&streams);
  return {exit_status, {output.text(), errors.text()}, parse_events(events.text()), clock.seconds()};
}

int run_unobserved(Strings argv) {
  return run({std::move(argv)}, nullptr);
}

void become(Strings argv) {
  ::execv(argv[0].c_str(), pointers_to(argv).data());
  throw os_error("run", argv[0]);
}

}  // namespace pgoloop::actions
