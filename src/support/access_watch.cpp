#include "pgoloop/support/access_watch.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <cerrno>

namespace pgoloop {

AccessWatch::AccessWatch(const std::vector<fs::path>& directories)
    : events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), stop_(::eventfd(0, EFD_CLOEXEC)) {
  for (const fs::path& directory : directories) {
    const int watch = ::inotify_add_watch(events_.get(), directory.c_str(), IN_OPEN | IN_CLOSE | IN_MOVED_TO);
    if (watch >= 0) {
      directories_.emplace(watch, directory);
    } else if (errno != ENOENT && errno != EACCES) {
      seen_.complete = false;
      events_.close();
      return;
    }
  }
  reader_ = std::jthread([this](const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { ::eventfd_write(stop_.get(), 1); });
    pollfd source = {stop_.get(), POLLIN, 0};
    // Waking for each event would take time from the build; the kernel queues 16,384 of them.
    while (!stop.stop_requested()) {
      ::poll(&source, 1, 10);
      drain();
    }
  });
}

void AccessWatch::drain() {
  alignas(inotify_event) std::array<char, 1 << 16> buffer;
  ssize_t size = 0;
  while ((size = ::read(events_.get(), buffer.data(), buffer.size())) > 0) {
    for (const char* at = buffer.data(); at < buffer.data() + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(at);
      at += sizeof(inotify_event) + event->len;
      if ((event->mask & IN_Q_OVERFLOW) != 0) seen_.complete = false;
      if (event->len == 0 || (event->mask & IN_ISDIR) != 0) continue;
      const fs::path path = directories_.at(event->wd) / event->name;
      take(path, event->mask);
    }
  }
}

void AccessWatch::take(const fs::path& path, std::uint32_t mask) {
  int& opened = open_counts_[path];
  if ((mask & IN_OPEN) != 0) {
    ++opened;
    return;
  }
  // The kernel merges equal events that follow each other, so a close may lack its open.
  const bool lacks_open = (mask & IN_CLOSE) != 0 && opened == 0;
  if ((mask & IN_CLOSE) != 0 && !lacks_open) --opened;
  if ((mask & IN_CLOSE_NOWRITE) != 0) {
    seen_.read.insert(path);
    if (lacks_open && seen_.written.contains(path)) seen_.written_after_read.insert(path);
    return;
  }
  if (!seen_.written.insert(path).second) seen_.written_again.insert(path);
  // A compiler keeps its source open until it ends.
  if (opened > 0 || seen_.read.contains(path)) seen_.written_after_read.insert(path);
}

FileAccesses AccessWatch::finish() {
  reader_ = {};
  drain();
  return std::move(seen_);
}

}  // namespace pgoloop
