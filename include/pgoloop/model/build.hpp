// The values that pass from one stage to the next: builds and profiles.
#pragma once

#include <vector>

#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/toolchain/profile_record.hpp"

namespace pgoloop {

// Bytes of machine code, by the section that the linker put it in.
struct CodeSizes {
  std::uint64_t text = 0;
  std::uint64_t text_hot = 0;
  std::uint64_t text_split = 0;
  std::uint64_t text_unlikely = 0;

  std::uint64_t total() const { return text + text_hot + text_split + text_unlikely; }
  void fields(auto& field) {
    field("text", text);
    field("text_hot", text_hot);
    field("text_split", text_split);
    field("text_unlikely", text_unlikely);
  }
};

// An executable or shared library.
struct Binary {
  fs::path path;  // from the build directory
  BinaryKind kind = BinaryKind::Executable;
  std::uint64_t bytes = 0;
  Hash hash;
  std::string build_id;
  CodeSizes sections;

  void fields(auto& field) {
    field("path", path);
    field("kind", kind);
    field("bytes", bytes);
    field("hash", hash);
    field("build_id", build_id);
    field("sections", sections);
  }
};

Binary read_binary(const fs::path& build_directory, const fs::path& path);
// Throws Damage unless each is as it was made.
void require_intact(const fs::path& build_directory, const std::vector<Binary>& binaries);
// Of each set of identical copies, the first.
std::vector<Binary> without_copies(const std::vector<Binary>& binaries);
// Identical copies count once.
CodeSizes code_sizes(const std::vector<Binary>& binaries);

struct Build {
  StageId stage{};     // the one that made it
  fs::path directory;  // what $PGOLOOP_BUILD names
  std::vector<Binary> binaries;
  std::optional<StageId> linked_in;  // the stage that compiled it, if a post-link step has rewritten it since
  // Of a job's first build: the static libraries that the project installs, and whose objects a link takes.
  Strings linked_archives;

  StageId tree() const { return linked_in.value_or(stage); }
  fs::path file_of(const Binary& binary) const { return directory / binary.path; }
  void fields(auto& field) {
    field("stage", stage);
    field("directory", directory);
    field("binaries", binaries);
    field.if_set("linked_in", linked_in);
    field("linked_archives", linked_archives);
  }
};

// A profile among the store's objects.
struct StoredProfile {
  Hash hash;
  ProfileKind kind = ProfileKind::Ir;

  void fields(auto& field) {
    field("hash", hash);
    field("kind", kind);
  }
};

// What one workload gave for one binary: a stored object that waits to be merged with others.
struct PartialProfile {
  fs::path binary;
  Hash hash;
  double weight = 1;

  void fields(auto& field) {
    field("binary", binary);
    field("hash", hash);
    field("weight", weight);
  }
};

struct PartialProfiles {
  std::vector<PartialProfile> parts;

  // A stage's key leaves the workload's weight out, so that changing it only merges again.
  void add(const PartialProfiles& more, double weight);
  void fields(auto& field) { field("parts", parts); }
};

}  // namespace pgoloop
