#include "pgoloop/support/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <set>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

constexpr unsigned block_bytes = 1 << 16;

template <typename T, auto free_function>
using Owned = std::unique_ptr<T, decltype([](T* pointer) { free_function(pointer); })>;

class Writer {
 public:
  Writer(const fs::path& file, const fs::path& shown_as) : shown_as_(shown_as) {
    check(archive_write_add_filter_gzip(tar_.get()));
    // Unlike pax, this format takes names as bytes, whatever the locale.
    check(archive_write_set_format_gnutar(tar_.get()));
    check(archive_write_open_filename(tar_.get(), file.c_str()));
  }

  void add(const fs::path& file, const fs::path& name) {
    struct stat status = {};
    if (::lstat(file.c_str(), &status) != 0) throw os_error("read", file.string());
    const Owned<archive_entry, archive_entry_free> entry(archive_entry_new());
    archive_entry_copy_stat(entry.get(), &status);
    archive_entry_set_uid(entry.get(), 0);
    archive_entry_set_gid(entry.get(), 0);
    archive_entry_set_pathname(entry.get(), name.c_str());
    if (S_ISLNK(status.st_mode)) archive_entry_set_symlink(entry.get(), fs::read_symlink(file).c_str());
    check(archive_write_header(tar_.get(), entry.get()));
    if (!S_ISREG(status.st_mode)) return;
    for_each_block(file, [&](std::string_view block) {
      check(archive_write_data(tar_.get(), block.data(), block.size()));
    });
  }

  void finish() { check(archive_write_close(tar_.get())); }

 private:
  void check(la_ssize_t result) const {
    if (result >= 0) return;
    throw failure(fmt::format("cannot pack {}: {}", shown_as_.string(), archive_error_string(tar_.get())),
                  "check the disk's free space");
  }

  fs::path shown_as_;
  Owned<archive, archive_write_free> tar_{archive_write_new()};
};

// zlib decompresses, because libarchive does not check gzip's checksum.
class Reader {
 public:
  Reader(const fs::path& file, std::string_view what)
      : subject_(fmt::format("{} {}", what, display_path(file))), gzip_(gzopen(file.c_str(), "rbe")) {
    require_whole(gzip_ != nullptr && gzdirect(gzip_.get()) == 0);
    archive_read_support_format_tar(tar_.get());
    const auto read = [](archive*, void* reader, const void** block) {
      auto& self = *static_cast<Reader*>(reader);
      *block = self.block_.data();
      return la_ssize_t{gzread(self.gzip_.get(), self.block_.data(), block_bytes)};
    };
    require_whole(archive_read_open(tar_.get(), this, nullptr, read, nullptr) == ARCHIVE_OK);
  }

  // Null at the end, by when the checksum has been found right.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(tar_.get(), &entry);
    require_whole(result >= ARCHIVE_WARN);
    if (result != ARCHIVE_EOF) return entry;
    while (gzread(gzip_.get(), block_.data(), block_bytes) > 0) continue;
    int error = Z_OK;
    gzerror(gzip_.get(), &error);
    require_whole(error == Z_OK);
    return nullptr;
  }

  void write_entry_to(const fs::path& file) {
    const Descriptor output = open_file(file, O_WRONLY | O_CREAT | O_TRUNC);
    std::vector<char> bytes(block_bytes);
    while (const la_ssize_t count = archive_read_data(tar_.get(), bytes.data(), bytes.size())) {
      require_whole(count > 0);
      write_all(output.get(), {bytes.data(), static_cast<std::size_t>(count)}, file);
    }
  }

  Error refusal(const std::string& why) const {
    return bad_input(subject_ + " " + why, "make it again, and copy it whole");
  }

 private:
  void require_whole(bool is_whole) const {
    if (!is_whole) throw refusal("is damaged, or is no gzipped tar file");
  }

  std::string subject_;
  std::vector<char> block_ = std::vector<char>(block_bytes);
  Owned<gzFile_s, gzclose> gzip_;
  Owned<archive, archive_read_free> tar_{archive_read_new()};
};

// Empty for the top folder itself.
std::string plain_name(archive_entry* entry, const Reader& reader) {
  const char* path = archive_entry_pathname(entry);
  const std::string spelled = path != nullptr ? path : "";
  std::string name = spelled.starts_with("./") ? spelled.substr(2) : spelled;
  if (name.empty() && archive_entry_filetype(entry) == AE_IFDIR) return name;

  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const auto is_plain = [&](char c) { return is_word(c) || c == '-' || c == '.'; };
  const bool is_file = archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
  if (is_file && !name.empty() && is_word(name.front()) && std::ranges::all_of(name, is_plain)) return name;
  throw reader.refusal("has an entry that is no plain file at its top: " + printable(spelled));
}

void check_flat(const fs::path& archive, std::string_view what) {
  Reader reader(archive, what);
  std::uintmax_t bytes = 0;
  while (archive_entry* entry = reader.next()) {
    plain_name(entry, reader);
    bytes += static_cast<std::uintmax_t>(archive_entry_size(entry));
    if (bytes > max_unpacked_bytes)
      throw reader.refusal("would unpack to more than " + format_bytes(max_unpacked_bytes));
  }
}

}  // namespace

void pack_directory(const fs::path& directory, const fs::path& archive) {
  require_output_file(archive);
  const std::set<fs::path> sorted(fs::recursive_directory_iterator(directory), {});
  const TemporaryDirectory scratch(directory.parent_path());
  Writer writer(scratch.path() / "archive", archive);
  writer.add(directory, "./");
  for (const fs::path& file : sorted) writer.add(file, "." / file.lexically_relative(directory));
  writer.finish();
  replace_with_copy(archive, scratch.path() / "archive");
}

void unpack_flat(const fs::path& archive, const fs::path& directory, std::string_view what) {
  require_input_file(archive, what, max_unpacked_bytes);
  check_flat(archive, what);
  Reader reader(archive, what);
  while (archive_entry* entry = reader.next()) {
    const std::string name = plain_name(entry, reader);
    if (!name.empty()) reader.write_entry_to(directory / name);
  }
}

}  // namespace pgoloop
