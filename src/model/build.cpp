#include "pgoloop/model/build.hpp"

#include <set>

namespace pgoloop {
namespace {

CodeSizes sizes_in(const BinaryInfo& info) {
  CodeSizes sizes;
  for (const auto& [section, bytes] : info.text_sizes) {
    if (section == ".text") sizes.text += bytes;
    if (section == ".text.hot") sizes.text_hot += bytes;
    // BOLT has its own names for the code that it splits off, and for the old code, which stays.
    if (section == ".text.split" || section.starts_with(".text.cold")) sizes.text_split += bytes;
    if (section == ".text.unlikely" || section.starts_with(".bolt.org.text")) sizes.text_unlikely += bytes;
  }
  return sizes;
}

}  // namespace

Binary read_binary(const fs::path& build_directory, const fs::path& path) {
  const fs::path file = build_directory / path;
  const BinaryInfo info = inspect_binary(file).value();
  return {.path = path,
          .kind = info.kind,
          .bytes = fs::file_size(file),
          .hash = hash_file(file),
          .build_id = info.build_id,
          .sections = sizes_in(info)};
}

void require_intact(const fs::path& build_directory, const std::vector<Binary>& binaries) {
  for (const Binary& binary : binaries) require_intact(build_directory / binary.path, binary.hash);
}

std::vector<Binary> without_copies(const std::vector<Binary>& binaries) {
  std::vector<Binary> distinct;
  std::set<Hash> seen;
  for (const Binary& binary : binaries) {
    if (seen.insert(binary.hash).second) distinct.push_back(binary);
  }
  return distinct;
}

CodeSizes code_sizes(const std::vector<Binary>& binaries) {
  CodeSizes sum;
  for (const Binary& binary : without_copies(binaries)) {
    sum.text += binary.sections.text;
    sum.text_hot += binary.sections.text_hot;
    sum.text_split += binary.sections.text_split;
    sum.text_unlikely += binary.sections.text_unlikely;
  }
  return sum;
}

void PartialProfiles::add(const PartialProfiles& more, double weight) {
  for (const PartialProfile& part : more.parts) parts.push_back({part.binary, part.hash, weight});
}

}  // namespace pgoloop
