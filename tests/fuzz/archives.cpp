#include <zlib.h>

#include "archive_format.hpp"
#include "input.hpp"
#include "pgoloop/support/archive.hpp"

namespace pgoloop {
namespace {

// A fuzzer would never get past gzip's checksum.
void unpack(std::string_view tar) {
  const TemporaryDirectory scratch;
  const fs::path archive = as_file("");
  gzFile gzip = gzopen(archive.c_str(), "wb0");
  gzwrite(gzip, tar.data(), tar.size());
  gzclose(gzip);
  const fs::path content = scratch.path() / "content";
  fs::create_directory(content);
  unpack_flat(archive, content, "the archive");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch.path()))
    require(entry == content ||
            (entry.path().parent_path() == content && fs::is_regular_file(entry.symlink_status())));
}

}  // namespace

// The input is a manifest, a decision or a tar file.
void fuzz(std::string_view input) {
  if (input.starts_with('{')) {
    Document::parse(input).as<workflows::Manifest>();
  } else if (input.starts_with('[')) {
    const std::string line = workflows::encode_decision(workflows::decode_decision(input));
    require(workflows::encode_decision(workflows::decode_decision(line)) == line);
  } else {
    unpack(input);
  }
}

}  // namespace pgoloop
