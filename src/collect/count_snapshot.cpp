#include "count_snapshot.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <future>
#include <set>

#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::collect {
namespace {

// LLVM's ValueProfNode, which counts one target of an indirect call.
constexpr std::size_t node_bytes = 24;
constexpr std::size_t count_in_node = 8;
constexpr std::size_t count_bytes = 8;

struct MappedFile {
  std::uint64_t start = 0;
  bool is_code = false;
};

// A line reads "55d0c8a00000-55d0c8a02000 r-xp 00001000 fe:00 1234   /usr/bin/app".
std::map<fs::path, MappedFile> files_mapped_by(pid_t process) {
  std::map<fs::path, MappedFile> files;
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    if (path == std::string::npos) continue;
    const MappedFile first{.start = std::stoull(line, nullptr, 16)};
    files.try_emplace(line.substr(path), first).first->second.is_code |=
        contains(line.substr(0, path), "xp ");
  }
  return files;
}

struct Region {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool has_nodes = false;  // else counters
};

// The counts in one process. There are none if it has ended, or is not instrumented.
class ProcessCounts {
 public:
  explicit ProcessCounts(pid_t process) : folder_(fmt::format("/proc/{}", process)) {
    // Root may lack the capability to trace, as in a container. The process's own user needs none.
    std::async(std::launch::async, [&] {
      struct stat owner = {};
      if (::geteuid() == 0 && ::stat(folder_.c_str(), &owner) == 0) {
        ::setfsgid(owner.st_gid);
        ::setfsuid(owner.st_uid);
      }
      memory_ = Descriptor(::open((folder_ / "mem").c_str(), O_RDWR | O_CLOEXEC));
      if (!memory_ && errno != ENOENT && errno != ESRCH) refusal_ = errno;
      files_ = files_mapped_by(process);
    }).get();
    if (refusal_ != 0 && !has_ended()) throw cannot_reach();
  }

  const std::map<fs::path, MappedFile>& files() const { return files_; }

  std::vector<Region> regions() const {
    std::vector<Region> found;
    for (const auto& [path, file] : files_) {
      if (!file.is_code) continue;
      if (const auto counters = loaded_section(path, "__llvm_prf_cnts"))
        found.push_back({file.start + counters->offset, counters->bytes, false});
      if (const auto nodes = loaded_section(path, "__llvm_prf_vnds"))
        found.push_back({file.start + nodes->offset, nodes->bytes, true});
    }
    return found;
  }

  // These two do nothing once the process has ended.
  std::string read(const Region& region) const {
    std::string bytes(region.bytes, '\0');
    ::pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(region.address));
    return bytes;
  }
  void write(std::uint64_t address, std::string_view bytes) const {
    const ssize_t written = ::pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
    if (written < 0 && !has_ended()) throw os_error("write the counts in", folder_.string());
  }

 private:
  bool has_ended() const {
    const std::string status = read_head(folder_ / "status", 4096);
    return !contains(status, "VmSize:");
  }

  Error cannot_reach() const {
    return failure(
        fmt::format("cannot leave the warm-up out of the counts of {}: {}",
                    printable(trim(read_head(folder_ / "comm", 64))), std::strerror(refusal_)),
        "a server that changes its own user needs ptrace for that (in Docker: --cap-add SYS_PTRACE); "
        "or set user, or make warmup a part of command");
  }

  fs::path folder_;
  Descriptor memory_;
  int refusal_ = 0;
  std::map<fs::path, MappedFile> files_;
};

// The nodes are linked to each other, so only their counts may change.
void restore_nodes(const ProcessCounts& process, const Region& region, std::string_view before) {
  const std::string now = process.read(region);
  for (std::size_t at = count_in_node; at + count_bytes <= now.size(); at += node_bytes) {
    const std::string_view count = before.substr(at, count_bytes);
    if (now.compare(at, count_bytes, count) != 0) process.write(region.address + at, count);
  }
}

// With the lock that LLVM's runtime takes, so that no process is adding to it.
Descriptor open_locked(const fs::path& file) {
  Descriptor opened = open_file(file, O_RDWR | O_NOFOLLOW);
  struct flock whole = {.l_type = F_WRLCK};
  if (::fcntl(opened.get(), F_OFD_SETLKW, &whole) != 0) throw os_error("lock", file.string());
  return opened;
}

}  // namespace

CountSnapshot::CountSnapshot(const ProcessIds& server, std::vector<fs::path> folders)
    : folders_(std::move(folders)) {
  for (const pid_t id : server) {
    const ProcessCounts process(id);
    for (const Region& region : process.regions()) memory_[{id, region.address}] = process.read(region);
  }
  for (const fs::path& file : raw_files()) {
    const Descriptor lock = open_locked(file);
    files_[file] = read_file(file);
  }
}

std::vector<fs::path> CountSnapshot::raw_files() const {
  std::vector<fs::path> files;
  for (const fs::path& folder : folders_) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == ".profraw" && fs::is_regular_file(entry.symlink_status()))
        files.push_back(entry);
    }
  }
  return files;
}

void CountSnapshot::restore(const ProcessIds& server) const {
  std::map<fs::path, Descriptor> locked;
  for (const fs::path& file : raw_files()) locked[file] = open_locked(file);

  std::set<fs::path> mapped;
  for (const pid_t id : server) {
    const ProcessCounts process(id);
    for (const auto& [path, file] : process.files()) mapped.insert(path);
    for (const Region& region : process.regions()) {
      const auto found = memory_.find({id, region.address});
      const bool is_known = found != memory_.end() && found->second.size() == region.bytes;
      const std::string before = is_known ? found->second : std::string(region.bytes, '\0');
      if (region.has_nodes) {
        restore_nodes(process, region, before);
      } else {
        process.write(region.address, before);
      }
    }
  }

  for (const auto& [file, opened] : locked) {
    if (files_.contains(file)) {
      // In place, since continuous counters are mapped from it.
      write_all(opened.get(), files_.at(file), file);
      if (::ftruncate(opened.get(), std::ssize(files_.at(file))) != 0) throw os_error("write", file.string());
    } else if (!mapped.contains(fs::canonical(file))) {
      fs::remove(file);
    }
  }
}

}  // namespace pgoloop::collect
