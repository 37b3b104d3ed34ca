#include "proc_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>

#include <array>
#include <charconv>

namespace pgoloop::sampler {
namespace {

using Buffer = std::array<char, 512>;

std::string_view reread(const Descriptor& file, Buffer& buffer) {
  const ssize_t size = ::pread(file.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::uint64_t leading_number(std::string_view text, int base = 10) {
  std::uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

std::uint64_t number_at(std::string_view fields, std::size_t position) {
  for (; position > 0; --position) fields.remove_prefix(fields.find(' ') + 1);
  return leading_number(fields);
}

// "PID (NAME) STATE ...", where NAME may hold anything.
std::string_view after_name(std::string_view stat) {
  const std::size_t end = stat.rfind(") ");
  return end == std::string_view::npos ? "" : stat.substr(end + 2);
}

ModeTimes mode_times_in(std::string_view stat) {
  constexpr std::size_t user_time = 11;
  constexpr std::size_t system_time = 12;
  const auto seconds_at = [&](std::size_t position) {
    return static_cast<double>(number_at(after_name(stat), position)) /
           static_cast<double>(::sysconf(_SC_CLK_TCK));
  };
  return {seconds_at(user_time), seconds_at(system_time)};
}

}  // namespace

fs::path proc_path(pid_t thread, std::string_view name) {
  return fmt::format("/proc/{0}/task/{0}/{1}", thread, name);
}

Descriptor open_proc(pid_t thread, std::string_view name) {
  return Descriptor(::open(proc_path(thread, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read_proc(pid_t thread, std::string_view name) {
  const Descriptor file = open_proc(thread, name);
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

std::uint64_t proc_field(std::string_view text, std::string_view name, int base) {
  const std::string label = fmt::format("\n{}:\t", name);
  const std::size_t at = text.find(label);
  return at == std::string_view::npos ? 0 : leading_number(trim(text.substr(at + label.size())), base);
}

bool signal_is_in(std::string_view status, std::string_view set, int signal) {
  return (proc_field(status, set, 16) >> (signal - 1) & 1) != 0;
}

bool read_process(pid_t thread, std::uint64_t address, void* into, std::size_t size) {
  const iovec local = {into, size};
  const iovec remote = {reinterpret_cast<void*>(address), size};
  return ::process_vm_readv(thread, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code gone;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/task", process), gone);
       entry != fs::directory_iterator(); entry.increment(gone)) {
    threads.push_back(std::stoi(entry->path().filename()));
  }
  return threads;
}

std::vector<pid_t> children_of(pid_t thread) {
  std::vector<pid_t> children;
  for (const std::string& child : split(read_proc(thread, "children"), ' '))
    children.push_back(std::stoi(child));
  return children;
}

std::uint64_t peak_memory_of(pid_t thread) {
  return proc_field(read_proc(thread, "status"), "VmHWM") * 1024;
}

ModeTimes mode_times_of(pid_t thread) {
  return mode_times_in(read_proc(thread, "stat"));
}

ThreadProbe::ThreadProbe(pid_t thread) : stat_(open_proc(thread, "stat")) {
  // Some kernels lack the file, and some fill it with zeros.
  static const bool has_schedstat = !read_proc(::getpid(), "schedstat").ends_with(" 0 0\n");
  if (has_schedstat) schedstat_ = open_proc(thread, "schedstat");
}

std::optional<int> ThreadProbe::running_on() const {
  constexpr std::size_t processor = 36;
  Buffer buffer;
  const std::string_view fields = after_name(reread(stat_, buffer));
  if (!fields.starts_with('R')) return std::nullopt;
  return static_cast<int>(number_at(fields, processor));
}

ThreadTimes ThreadProbe::times() const {
  Buffer buffer;
  const std::string_view text = reread(schedstat_ ? schedstat_ : stat_, buffer);
  if (text.empty()) return {};
  if (schedstat_) return {std::chrono::nanoseconds(leading_number(text)), number_at(text, 2)};
  const ModeTimes times = mode_times_in(text);
  return {std::chrono::round<std::chrono::nanoseconds>(
      std::chrono::duration<double>(times.user_seconds + times.kernel_seconds))};
}

}  // namespace pgoloop::sampler
