// Linked into each instrumented binary. LLVM's runtime gives up, and lets the process exit 0, if it cannot
// write its counts. This sends them to a folder that every user can write to, or else reports the loss.
// It may use nothing but the C library.
#include "count_guard.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pthread.h>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// NOLINTBEGIN(clang-diagnostic-reserved-identifier, readability-identifier-naming)
extern "C" {
void __llvm_profile_set_filename(const char* pattern);
const char* __llvm_profile_get_filename();
int __llvm_profile_register_write_file_atexit();
}
// NOLINTEND(clang-diagnostic-reserved-identifier, readability-identifier-naming)

namespace pgoloop::collect {

namespace {

Ledger* ledger = nullptr;
LedgerEntry* entry = nullptr;
uid_t ledger_owner = 0;
char folder[48];
// The first letter of "server" or "command", if its environment tells which of them it belongs to.
char part = '-';

pid_t parent_of(pid_t process) {
  char text[128] = {};
  std::snprintf(text, sizeof text, "/proc/%d/stat", process);
  const int file = ::open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const ssize_t size = ::read(file, text, sizeof text - 1);
  ::close(file);
  // "PID (NAME) STATE PARENT ...", where NAME may have any character.
  const char* name_end = size > 0 ? static_cast<const char*>(::memrchr(text, ')', size)) : nullptr;
  pid_t parent = 0;
  for (const char* digit = name_end != nullptr ? name_end + 4 : ""; *digit >= '0' && *digit <= '9'; ++digit)
    parent = parent * 10 + (*digit - '0');
  return parent;
}

void map_ledger_of(pid_t process) {
  std::snprintf(folder, sizeof folder, ledger_folder_format, process);
  char path[64];
  std::snprintf(path, sizeof path, "%s/%s", folder, ledger_file_name);
  const int file = ::open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  if (file < 0) return;
  // Another user may have made a folder of that name.
  std::snprintf(path, sizeof path, "/proc/%d", process);
  struct stat of_file = {};
  struct stat of_process = {};
  const bool is_ours = ::fstat(file, &of_file) == 0 && ::stat(path, &of_process) == 0 &&
                       of_file.st_uid == of_process.st_uid && of_file.st_size == sizeof(Ledger);
  void* memory =
      is_ours ? ::mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  ::close(file);
  if (memory == MAP_FAILED) return;
  ledger = static_cast<Ledger*>(memory);
  ledger_owner = of_file.st_uid;
}

// Each user has files of its own, since it could not add to another's.
void write_to_shared_folder() {
  static char pattern[128];
  std::snprintf(pattern, sizeof pattern, "%s/%c%u-%.31s", folder, part, ::geteuid(), ledger->pattern);
  __llvm_profile_set_filename(pattern);
}

bool can_write_counts() {
  const char* name = __llvm_profile_get_filename();
  const int file = ::open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (file < 0) return false;
  // Whatever its umask, pgoloop must be able to read them.
  if (std::strncmp(name, folder, std::strlen(folder)) == 0) ::fchmod(file, 0644);
  ::close(file);
  return true;
}

// When all entries are taken, programs share one.
LedgerEntry* entry_for(const char* name) {
  std::uint64_t hash = static_cast<unsigned char>(part);
  for (const char* c = name; *c != '\0'; ++c) hash = hash * 1000003 + static_cast<unsigned char>(*c);
  for (LedgerEntry& candidate : ledger->entries) {
    const std::uint64_t owner = __sync_val_compare_and_swap(&candidate.name_hash, 0, hash);
    if (owner == 0) std::snprintf(candidate.name, sizeof candidate.name, "%s", name);
    if (owner == 0 || owner == hash) return &candidate;
  }
  return &ledger->entries[max_ledger_entries - 1];
}

void add_one(std::uint32_t& count) {
  __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
}

void note_start() {
  add_one(entry->started);
}

void before_counts_are_written() {
  add_one(entry->finished);
  if (can_write_counts()) return;
  write_to_shared_folder();
  if (can_write_counts()) return;
  entry->error = errno;
  add_one(entry->failed);
}

void join_ledger(const char* given) {
  const bool is_given = given != nullptr && *given != '\0';
  const std::size_t start = std::strlen(ledger->raw_prefix);
  const bool is_diverted = is_given && std::strncmp(given, ledger->raw_prefix, start) != 0;
  if (is_given && !is_diverted) part = given[start] == 's' ? 's' : 'c';
  entry = entry_for(program_invocation_short_name);
  if (is_diverted) {
    add_one(entry->diverted);
    return;
  }
  if (!is_given || ::geteuid() != ledger_owner) write_to_shared_folder();
  if (ledger->is_continuous != 0) return;
  note_start();
  ::pthread_atfork(nullptr, nullptr, note_start);
  // Exit handlers run in reverse order, so ours comes just before the runtime's.
  __llvm_profile_register_write_file_atexit();
  std::atexit(before_counts_are_written);
}

// It runs before the runtime's own constructor.
__attribute__((constructor(101))) void guard_counts() {
  const char* given = std::getenv("LLVM_PROFILE_FILE");
  if (given != nullptr && std::strcmp(given, "/dev/null") == 0) return;
  const int earlier_error = errno;
  for (pid_t process = ::getppid(); process > 0 && ledger == nullptr; process = parent_of(process))
    map_ledger_of(process);
  if (ledger != nullptr) join_ledger(given);
  errno = earlier_error;
}

}  // namespace

}  // namespace pgoloop::collect
