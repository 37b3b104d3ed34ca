// A library that is preloaded into clang and lld, and reports each file that they look for.
//
// A dependency file lists only what was found. A cache must also know what was not, since a header that
// appears earlier on the include path changes the result. Preprocessing again on each lookup would show
// that too, but costs a tenth of a compile. LLVM and GNU ld reach files only through the functions below.
//
// It uses nothing of the C++ library, which would have to be loaded with it.
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "pgoloop/actions/events.hpp"

namespace {

using namespace pgoloop::actions;

// Looked up on each first use, since other libraries' constructors may run before ours.
template <auto Function>
auto original(const char* name) {
  static void* const address = ::dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(Function)>(address);
}

float thread_seconds() {
  timespec time = {};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<float>(time.tv_sec) + static_cast<float>(time.tv_nsec) / 1e9F;
}

void report(Seen seen, const char* path = "", FileVersion version = {}) {
  static const char* const descriptor = std::getenv(events_variable);
  if (descriptor == nullptr) return;
  const int error = errno;
  Event event{seen, ::gettid(), static_cast<std::uint32_t>(std::strlen(path)), 0, version};
  if (seen == Seen::Written || seen == Seen::BackendMiss) event.thread_seconds = thread_seconds();
  const std::array<iovec, 2> parts = {{{&event, sizeof(event)}, {const_cast<char*>(path), event.path_size}}};
  // An action whose events have a gap would be reused wrongly.
  if (::writev(static_cast<int>(std::strtol(descriptor, nullptr, 10)), parts.data(), parts.size()) < 0 &&
      errno != EBADF)
    std::abort();
  errno = error;
}

int report_lookup(const char* path, int result) {
  const bool is_missing = result < 0 && (errno == ENOENT || errno == ENOTDIR);
  report(is_missing ? Seen::Missing : Seen::Present, path);
  return result;
}

FileVersion version_of(int file) {
  struct stat status = {};
  ::fstat(file, &status);
  return FileVersion::of(status);
}

using Open = int (*)(const char*, int, ...);

bool is_for_this_link(Open real, const char* name) {
  const char* claims = std::getenv(claims_variable);
  if (claims == nullptr) return true;
  std::array<char, PATH_MAX> claim = {};
  std::snprintf(claim.data(), claim.size(), "%s/%s", claims, name);
  const int file = real(claim.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return file >= 0 && ::close(file) == 0;
}

// lld would pass over an empty one, and might then succeed.
int unusable_object() {
  const int file = ::memfd_create("skipped", MFD_CLOEXEC);
  if (::ftruncate(file, 1) != 0) std::abort();
  return file;
}

int open_backend(Open real, const char* folder, const char* name, int flags) {
  std::array<char, PATH_MAX> shared = {};
  std::snprintf(shared.data(), shared.size(), "%s/%s", folder, name);
  const int file = real(shared.data(), flags);
  if (file >= 0) {
    report(Seen::BackendHit, shared.data(), version_of(file));
  } else if (is_for_this_link(real, name)) {
    report(Seen::BackendMiss, shared.data());
    errno = ENOENT;
  } else {
    report(Seen::BackendSkipped, shared.data());
    return unusable_object();
  }
  return file;
}

int open_and_report(Open real, const char* path, int flags, va_list rest) {
  const bool writes = (flags & O_ACCMODE) != O_RDONLY;
  const char* name = ::basename(path);
  if (!writes && std::strncmp(name, backend_prefix, std::strlen(backend_prefix)) == 0) {
    if (const char* folder = std::getenv(backends_variable)) return open_backend(real, folder, name, flags);
  }
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const int file = real(path, flags, has_mode ? va_arg(rest, mode_t) : 0);
  if (file < 0) return report_lookup(path, file);
  const FileVersion version = version_of(file);
  // Adding to a file makes its old content part of the result.
  if (writes && version.size > 0) report(Seen::Unrepeatable);
  report(writes ? Seen::Written : Seen::Read, path, version);
  return file;
}

FILE* report_stream(const char* path, const char* mode, FILE* stream) {
  if (stream == nullptr) {
    report_lookup(path, -1);
    return stream;
  }
  const FileVersion version = version_of(::fileno(stream));
  const bool writes = mode[0] != 'r' || std::strchr(mode, '+') != nullptr;
  if (mode[0] == 'a' && version.size > 0) report(Seen::Unrepeatable);
  report(writes ? Seen::Written : Seen::Read, path, version);
  return stream;
}

// The toolchain's identity covers clang and lld, but not another linker or assembler that clang starts.
[[gnu::constructor]] void report_other_program() {
  std::array<char, PATH_MAX> path = {};
  if (::readlink("/proc/self/exe", path.data(), path.size() - 1) < 0) return;
  const char* name = ::basename(path.data());
  if (std::strstr(name, "clang") != nullptr || std::strstr(name, "lld") != nullptr) return;
  struct stat status = {};
  if (::fstatat(AT_FDCWD, path.data(), &status, 0) == 0)
    report(Seen::Read, path.data(), FileVersion::of(status));
}

}  // namespace

extern "C" {

FILE* fopen(const char* path, const char* mode) {
  return report_stream(path, mode, original<&fopen>("fopen")(path, mode));
}

FILE* fopen64(const char* path, const char* mode) {
  return report_stream(path, mode, original<&fopen64>("fopen64")(path, mode));
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_and_report(original<&open>("open"), path, flags, rest);
  va_end(rest);
  return file;
}

int open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_and_report(original<&open64>("open64"), path, flags, rest);
  va_end(rest);
  return file;
}

int stat(const char* path, struct stat* status) noexcept {
  return report_lookup(path, ::fstatat(AT_FDCWD, path, status, 0));
}

int stat64(const char* path, struct stat64* status) noexcept {
  return report_lookup(path, ::fstatat64(AT_FDCWD, path, status, 0));
}

int lstat(const char* path, struct stat* status) noexcept {
  return report_lookup(path, ::fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW));
}

int lstat64(const char* path, struct stat64* status) noexcept {
  return report_lookup(path, ::fstatat64(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW));
}

int access(const char* path, int mode) noexcept {
  return report_lookup(path, original<&access>("access")(path, mode));
}

DIR* opendir(const char* path) {
  DIR* folder = original<&opendir>("opendir")(path);
  if (folder == nullptr) report_lookup(path, -1);
  if (folder != nullptr) report(Seen::Listed, path);
  return folder;
}

int rename(const char* from, const char* to) noexcept {
  const int result = original<&rename>("rename")(from, to);
  if (result == 0) report(Seen::Written, to);
  return result;
}

ssize_t write(int file, const void* bytes, size_t size) {
  if (file == STDERR_FILENO) report(Seen::Printed);
  return original<&write>("write")(file, bytes, size);
}

// Later paths would start somewhere else.
int chdir(const char* path) noexcept {
  report(Seen::Unrepeatable);
  return original<&chdir>("chdir")(path);
}

// Clang calls this only to expand __DATE__, __TIME__ or __TIMESTAMP__, without $SOURCE_DATE_EPOCH.
tm* localtime(const time_t* time) noexcept {
  report(Seen::Unrepeatable);
  return original<&localtime>("localtime")(time);
}

}  // extern "C"
