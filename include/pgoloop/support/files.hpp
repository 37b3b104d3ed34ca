#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <vector>
#include "pgoloop/support/descriptor.hpp"

namespace pgoloop {

namespace fs = std::filesystem;

// open(2) with close-on-exec; throws on failure.
Descriptor open_file(const fs::path& path, int flags);
void write_all(int descriptor, std::string_view bytes, const fs::path& name);

// Streams a file in blocks, so that memory does not grow with its size.
void for_each_block(const fs::path& path, const std::function<void(std::string_view)>& visit);
// Streams lines without their ending. A line is cut at 1 MiB.
void for_each_line(const fs::path& path, const std::function<void(std::string_view)>& visit);

bool file_contains(const fs::path& path, std::string_view part);

std::string read_file(const fs::path& path);
// At most `count` bytes from the start or the end; empty if there is no such file to read.
std::string read_head(const fs::path& path, std::size_t count);
std::string read_tail(const fs::path& path, std::size_t count);

// Refuses, as bad input, a path that the user named if it is missing, no regular file, or too large.
void require_input_file(const fs::path& path, std::string_view what, std::uintmax_t max_bytes);

// Refuses, as bad input, a path that no file could be written to.
void require_output_file(const fs::path& path);

// For files that nobody reads until the writer is done.
void write_file(const fs::path& path, std::string_view bytes);
// Readers see the old content or the new, also after a crash.
void replace_file(const fs::path& path, std::string_view bytes);
// Only its owner can ever read it.
void replace_secret_file(const fs::path& path, std::string_view bytes);
void replace_with_copy(const fs::path& path, const fs::path& source);
void sync_path(const fs::path& path);

// A tree of links to the files of `from`, but with copies of `copied` and of its own links.
void mirror_tree(const fs::path& from, const fs::path& to, const std::vector<fs::path>& copied);
// Like remove_all, but also where a build left directories read-only.
void remove_tree(const fs::path& path);

// `path` relative to `root` if it is `root` or below it. Purely lexical.
std::optional<fs::path> relative_inside(const fs::path& path, const fs::path& root);
// Relative to the working directory where that is below it, for messages.
std::string display_path(const fs::path& path);

std::optional<fs::path> find_program(std::string_view name);

class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path());
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace pgoloop
