#pragma once

#include <map>
#include <set>
#include <thread>
#include <vector>

#include "pgoloop/support/files.hpp"

namespace pgoloop {

struct FileAccesses {
  // False if the kernel's limits lost some: the caller must then assume that every file was read.
  bool complete = true;
  std::set<fs::path> read;
  std::set<fs::path> written;
  std::set<fs::path> written_after_read;
  std::set<fs::path> written_again;
};

// Notes which files in some directories any process reads or writes (inotify).
class AccessWatch {
 public:
  explicit AccessWatch(const std::vector<fs::path>& directories);

  FileAccesses finish();

 private:
  void drain();
  void take(const fs::path& path, std::uint32_t mask);

  Descriptor events_;
  Descriptor stop_;
  std::map<int, fs::path> directories_;
  FileAccesses seen_;
  std::map<fs::path, int> open_counts_;
  std::jthread reader_;
};

}  // namespace pgoloop
