// A library that is preloaded into a workload, and lists the files that it opens for writing in the project.
//
// inotify shows that a file was written, but not by whom. A file that the user saves during training is an
// edit, while one that the workload writes must cause no rebuild. A write that this library misses, as by a
// static program, is taken for an edit, which costs a build but gives no stale result.
//
// It uses nothing of the C++ library, and takes no lock and no memory, since it runs inside any program.
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "write_marker.hpp"

namespace {

using namespace pgoloop::collect;

// Copied at the start, since servers clear their environment or write their title over it.
std::array<char, PATH_MAX> project = {};
std::array<char, PATH_MAX> list = {};

[[gnu::constructor]] void read_variables() {
  if (const char* value = std::getenv(marker_project_variable))
    std::strncpy(project.data(), value, PATH_MAX - 1);
  if (const char* value = std::getenv(marker_list_variable)) std::strncpy(list.data(), value, PATH_MAX - 1);
}

template <auto Function>
auto original(const char* name) {
  static void* const address = ::dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(Function)>(address);
}

int open_directly(int folder, const char* path, int flags) {
  return static_cast<int>(::syscall(SYS_openat, folder, path, flags | O_CLOEXEC));
}

void mark(int file) {
  if (file < 0 || project[0] == '\0') return;
  const int error = errno;
  std::array<char, 32> link = {};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", file);
  std::array<char, PATH_MAX> path = {};
  const ssize_t size = ::readlink(link.data(), path.data(), path.size() - 1);
  if (size > 0 && std::strncmp(path.data(), project.data(), std::strlen(project.data())) == 0) {
    const int out = open_directly(AT_FDCWD, list.data(), O_WRONLY | O_APPEND);
    ::syscall(SYS_write, out, path.data(), size + 1);
    ::syscall(SYS_close, out);
  }
  errno = error;
}

int opened(int file, int flags) {
  if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0) mark(file);
  return file;
}

FILE* opened(FILE* stream, const char* mode) {
  if (stream != nullptr && std::strpbrk(mode, "wa+") != nullptr) mark(::fileno(stream));
  return stream;
}

int renamed(int result, int folder, const char* path) {
  if (result != 0) return result;
  const int error = errno;
  const int file = open_directly(folder, path, O_PATH | O_NOFOLLOW);
  mark(file);
  ::syscall(SYS_close, file);
  errno = error;
  return result;
}

}  // namespace

// The mode is read even if none was passed, which is harmless where it comes in a register.
#define WITH_MODE(call)                   \
  va_list rest;                           \
  va_start(rest, flags);                  \
  const auto mode = va_arg(rest, mode_t); \
  va_end(rest);                           \
  return opened(call, flags)

extern "C" {

int open(const char* path, int flags, ...) {
  WITH_MODE(original<&open>("open")(path, flags, mode));
}

int open64(const char* path, int flags, ...) {
  WITH_MODE(original<&open64>("open64")(path, flags, mode));
}

int openat(int folder, const char* path, int flags, ...) {
  WITH_MODE(original<&openat>("openat")(folder, path, flags, mode));
}

int openat64(int folder, const char* path, int flags, ...) {
  WITH_MODE(original<&openat64>("openat64")(folder, path, flags, mode));
}

int creat(const char* path, mode_t mode) {
  return opened(original<&creat>("creat")(path, mode), O_WRONLY);
}

int creat64(const char* path, mode_t mode) {
  return opened(original<&creat64>("creat64")(path, mode), O_WRONLY);
}

int mkstemp(char* pattern) {
  return opened(original<&mkstemp>("mkstemp")(pattern), O_RDWR);
}

int mkstemp64(char* pattern) {
  return opened(original<&mkstemp64>("mkstemp64")(pattern), O_RDWR);
}

FILE* fopen(const char* path, const char* mode) {
  return opened(original<&fopen>("fopen")(path, mode), mode);
}

FILE* fopen64(const char* path, const char* mode) {
  return opened(original<&fopen64>("fopen64")(path, mode), mode);
}

FILE* freopen(const char* path, const char* mode, FILE* stream) {
  return opened(original<&freopen>("freopen")(path, mode, stream), mode);
}

FILE* freopen64(const char* path, const char* mode, FILE* stream) {
  return opened(original<&freopen64>("freopen64")(path, mode, stream), mode);
}

int rename(const char* from, const char* to) noexcept {
  return renamed(original<&rename>("rename")(from, to), AT_FDCWD, to);
}

int renameat(int from_folder, const char* from, int folder, const char* to) noexcept {
  return renamed(original<&renameat>("renameat")(from_folder, from, folder, to), folder, to);
}

int renameat2(int from_folder, const char* from, int folder, const char* to, unsigned flags) noexcept {
  return renamed(original<&renameat2>("renameat2")(from_folder, from, folder, to, flags), folder, to);
}

}  // extern "C"
