#include "pgoloop/support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

constexpr std::size_t block_bytes = 1 << 16;
constexpr std::size_t max_line_bytes = 1 << 20;

std::string read_part(const fs::path& path, std::size_t count, bool from_end) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const off_t size = from_end ? ::lseek(file.get(), 0, SEEK_END) : 0;
  std::string bytes(count, '\0');
  const off_t offset = std::max<off_t>(0, size - static_cast<off_t>(count));
  const ssize_t got = ::pread(file.get(), bytes.data(), count, offset);
  if (got < 0 && errno == EIO) throw os_error("read", path.string());
  bytes.resize(std::max<ssize_t>(0, got));
  return bytes;
}

void replace_through(const fs::path& path, const std::function<void(int)>& write, mode_t mode = 0666) {
  // Renaming over /dev/stdout or a FIFO would replace the node instead of writing to it.
  if (fs::exists(path) && (!fs::is_regular_file(path) || fs::is_symlink(path))) {
    write(open_file(path, O_WRONLY | O_TRUNC).get());
    return;
  }
  // Hidden, so that no pattern picks up what a kill leaves behind.
  const fs::path temporary =
      path.parent_path() / fmt::format(".{:.200}.{}.tmp", path.filename().string(), ::getpid());
  const Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file) throw os_error("write", path.string());
  try {
    write(file.get());
    if (::fsync(file.get()) != 0) throw os_error("write", path.string());
    fs::rename(temporary, path);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
  sync_path(fs::absolute(path).parent_path());
}

}  // namespace

Descriptor open_file(const fs::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) throw os_error("open", path.string());
  return file;
}

void write_all(int descriptor, std::string_view bytes, const fs::path& name) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) throw os_error("write", name.string());
    bytes.remove_prefix(written);
  }
}

void for_each_block(const fs::path& path, const std::function<void(std::string_view)>& visit) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::vector<char> block(block_bytes);
  while (const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()))) {
    if (count < 0) throw os_error("read", path.string());
    visit({block.data(), static_cast<std::size_t>(count)});
  }
}

void for_each_line(const fs::path& path, const std::function<void(std::string_view)>& visit) {
  std::string line;
  for_each_block(path, [&](std::string_view block) {
    while (true) {
      const std::size_t end = block.find('\n');
      line += block.substr(0, std::min(end, max_line_bytes - line.size()));
      if (end == std::string_view::npos) return;
      visit(line);
      line.clear();
      block.remove_prefix(end + 1);
    }
  });
  if (!line.empty()) visit(line);
}

bool file_contains(const fs::path& path, std::string_view part) {
  std::string window;
  bool found = false;
  for_each_block(path, [&](std::string_view block) {
    window.erase(0, window.size() - std::min(window.size(), part.size()));
    window += block;
    found = found || ::memmem(window.data(), window.size(), part.data(), part.size()) != nullptr;
  });
  return found;
}

std::string read_file(const fs::path& path) {
  std::string bytes;
  for_each_block(path, [&](std::string_view block) { bytes += block; });
  return bytes;
}

std::string read_head(const fs::path& path, std::size_t count) {
  return read_part(path, count, false);
}

std::string read_tail(const fs::path& path, std::size_t count) {
  return read_part(path, count, true);
}

void require_input_file(const fs::path& path, std::string_view what, std::uintmax_t max_bytes) {
  const std::string subject = fmt::format("{} {}", what, display_path(path));
  if (::access(path.c_str(), R_OK) != 0) throw os_error("read", subject, ExitStatus::BadInput);
  if (!fs::is_regular_file(path)) throw bad_input(subject + " is not a regular file", "name a file");
  if (const std::uintmax_t size = fs::file_size(path); size > max_bytes) {
    throw bad_input(
        fmt::format("{} is {}, over the limit of {}", subject, format_bytes(size), format_bytes(max_bytes)),
        "check that this is the file you meant");
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
}

void replace_file(const fs::path& path, std::string_view bytes) {
  replace_through(path, [&](int file) { write_all(file, bytes, path); });
}

void replace_secret_file(const fs::path& path, std::string_view bytes) {
  replace_through(path, [&](int file) { write_all(file, bytes, path); }, 0600);
}

void replace_with_copy(const fs::path& path, const fs::path& source) {
  replace_through(path, [&](int file) {
    for_each_block(source, [&](std::string_view block) { write_all(file, block, path); });
  });
}

void sync_path(const fs::path& path) {
  if (::fsync(open_file(path, O_RDONLY).get()) != 0) throw os_error("sync", path.string());
}

void require_output_file(const fs::path& path) {
  if (!fs::is_directory(fs::absolute(path).parent_path()) || fs::is_directory(path))
    throw bad_input("cannot write the file " + path.string(), "name a file in a directory that exists");
}

void mirror_tree(const fs::path& from, const fs::path& to, const std::vector<fs::path>& copied) {
  fs::create_directories(to);
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(from, fs::directory_options::skip_permission_denied)) {
    const fs::path place = to / entry.path().lexically_relative(from);
    if (entry.is_symlink()) {
      fs::copy_symlink(entry, place);
    } else if (entry.is_directory()) {
      fs::create_directory(place);
    } else {
      fs::create_symlink(entry, place);
    }
  }
  for (const fs::path& file : copied) {
    fs::remove(to / file);
    fs::copy_file(from / file, to / file);
  }
}

void remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.symlink_status().type() == fs::file_type::directory) {
      fs::permissions(entry.path(), fs::perms::owner_all, fs::perm_options::add);
    }
  }
  fs::remove_all(path);
}

std::optional<fs::path> relative_inside(const fs::path& path, const fs::path& root) {
  fs::path relative = path.lexically_relative(root);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative;
}

std::string display_path(const fs::path& path) {
  return relative_inside(path, fs::current_path()).value_or(path).string();
}

std::optional<fs::path> find_program(std::string_view name) {
  const Strings directories = contains(name, "/") ? Strings{"."} : split(environment_value("PATH"), ':');
  for (const std::string& directory : directories) {
    const fs::path candidate = fs::path(directory) / name;
    if (::access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return fs::absolute(candidate).lexically_normal();
    }
  }
  return std::nullopt;
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string name = (parent / "pgoloop-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) throw os_error("create a directory in", parent.string());
  path_ = name;
  // In a folder that a team shares, any member must be able to remove what a killed job left.
  const fs::perms sharing =
      fs::status(parent).permissions() & (fs::perms::group_write | fs::perms::others_write);
  if (sharing == fs::perms::group_write) fs::permissions(path_, fs::perms::group_all, fs::perm_options::add);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace pgoloop
