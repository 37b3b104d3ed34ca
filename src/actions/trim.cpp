#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include <fcntl.h>
#include "pgoloop/actions/cache_folder.hpp"

namespace pgoloop::actions {
namespace {

constexpr std::uint64_t stat_block_bytes = 512;

struct CachedFile {
  std::pair<std::int64_t, std::int64_t> last_used;
  std::uint64_t bytes = 0;
  std::string path;
};

// Builds may be adding and removing files meanwhile.
void list_files(const fs::path& folder, std::vector<CachedFile>& files) {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
    struct stat status = {};
    if (::lstat(entry.path().c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) {
      list_files(entry.path(), files);
    } else {
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       status.st_blocks * stat_block_bytes,
                       entry.path()});
    }
  }
}

}  // namespace

std::uint64_t trim_cache(const CacheFolder& cache, std::uint64_t max_bytes) {
  std::vector<CachedFile> files;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache.root, gone)) {
    if (CacheFolder::owns(entry.path().filename())) list_files(entry.path(), files);
  }
  std::uint64_t total = 0;
  for (const CachedFile& file : files) total += file.bytes;

  std::ranges::sort(files, {}, &CachedFile::last_used);
  std::uint64_t freed = 0;
  for (const CachedFile& file : files) {
    if (total - freed <= max_bytes) break;
    freed += file.bytes;
    // Then the folders that this leaves empty.
    fs::path path = file.path;
    while (path != cache.root && fs::remove(path, gone)) path = path.parent_path();
  }
  return freed;
}

void trim_cache_when_due(const CacheFolder& cache, std::uint64_t max_bytes) {
  const fs::path mark = cache.root / "trimmed";
  std::error_code missing;
  const fs::file_time_type last = fs::last_write_time(mark, missing);
  if (!missing && std::chrono::abs(fs::file_time_type::clock::now() - last) < std::chrono::minutes(1)) return;
  const Descriptor touched(::open(mark.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (touched) trim_cache(cache, max_bytes);
}

}  // namespace pgoloop::actions
