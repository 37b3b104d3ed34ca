#include "pgoloop/support/archive.hpp"

#include <fmt/core.h>
#include <llvm/Support/Regex.h>

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop {
namespace {

Captured tar(const Strings& arguments) {
  Strings argv = {"tar", "--force-local", "--numeric-owner"};
  append(argv, arguments);
  return capture({.argv = argv, .environment = {{"LC_ALL", "C"}, {"TAR_OPTIONS", std::nullopt}}});
}

}  // namespace

void pack_directory(const fs::path& directory, const fs::path& archive) {
  require_output_file(archive);
  const TemporaryDirectory scratch(directory.parent_path());
  const Captured packed = tar(
      {"--owner=0", "--group=0", "--sort=name", "-czf", scratch.path() / "archive", "-C", directory, "."});
  if (!packed.exit.ok())
    throw failure("cannot pack " + archive.string() + ": " + packed.output, "check the disk's free space");
  replace_with_copy(archive, scratch.path() / "archive");
}

void unpack_flat(const fs::path& archive, const fs::path& directory, std::string_view what) {
  require_input_file(archive, what, max_unpacked_bytes);
  const auto refuse = [&](const std::string& why) {
    return bad_input(fmt::format("{} {} {}", what, display_path(archive), why),
                     "make it again, and copy it whole");
  };
  const Captured listing = tar({"--absolute-names", "-tvzf", archive});
  if (!listing.exit.ok()) throw refuse("is damaged, or is no gzipped tar file");
  const llvm::Regex plain(
      R"(^(-[-rwx]{9} [0-9/]+ +([0-9]+) [-0-9]+ [0-9:]+ (\./)?[A-Za-z0-9_][-A-Za-z0-9_.]*|d[-rwxsS]{9} [0-9/]+ +0 [-0-9]+ [0-9:]+ \./)$)");
  double bytes = 0;
  for (const std::string& entry : split(listing.output, '\n')) {
    llvm::SmallVector<llvm::StringRef> groups;
    if (!plain.match(entry, &groups))
      throw refuse("has an entry that is no plain file at its top: " + printable(entry));
    bytes += std::strtod(groups[2].str().c_str(), nullptr);
  }
  if (bytes > static_cast<double>(max_unpacked_bytes))
    throw refuse("would unpack to more than " + format_bytes(max_unpacked_bytes));
  const Captured unpacked = tar(
      {"--no-same-owner", "--no-same-permissions", "--no-overwrite-dir", "-xzf", archive, "-C", directory});
  if (!unpacked.exit.ok())
    throw failure("cannot unpack " + archive.string() + ": " + unpacked.output,
                  "check the disk's free space");
}

}  // namespace pgoloop
