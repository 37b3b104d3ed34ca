// The sample loader and the inliner run twice under ThinLTO, and nothing in LLVM checks that both
// runs were told the same. Commands in, findings out.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/toolchain/profile_record.hpp"

namespace pgoloop::audit {

struct Side {
  std::string value;   // "unset" if it has none
  std::string origin;  // where the value came from; may be empty
  std::vector<fs::path> files;
};

struct Mismatch {
  // An LLVM option without its dash, or "profile", "pseudo-probes", "optimization-level" or
  // "cs-profile-generate". This is the name that allows it.
  std::string name;
  bool is_llvm_option = false;
  Side prelink;
  Side postlink;
  std::string explanation;  // what follows from it, if that is not plain
  std::string fix;          // for a build whose flags are written by hand
};

// An object file or archive that was linked, but not built with the profile.
struct Unprofiled {
  fs::path file;
  std::size_t objects = 0;
  bool compile_seen = false;
};

struct Findings {
  std::size_t compiles = 0;
  std::size_t links = 0;
  // Links that took in an object whose LTO compile was seen, so that there was something to compare.
  std::size_t compared_links = 0;
  bool profile_seen = false;
  std::vector<Mismatch> mismatches;
  std::vector<Unprofiled> unprofiled;
};

// Nothing if the file is no readable profile.
using KindOfProfile = std::function<std::optional<ProfileKind>(const fs::path& clang, const fs::path& file)>;

class Auditor {
 public:
  explicit Auditor(KindOfProfile kind_of);
  ~Auditor();

  // Successful commands, in the order that they ended. The files that one names are read at once.
  void add(const shim::CommandRecord& command);
  // Its output is then known to the links that take it, and is compared with nothing.
  void add_exempt(const shim::CommandRecord& command);
  Findings findings() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pgoloop::audit
