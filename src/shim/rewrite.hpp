// Turns one call from the build into the commands that really run. Each is one compile or one
// link, so that it has its own flags, dependency file, remarks and record.
#pragma once

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/hash.hpp"
#include "spelling.hpp"

namespace pgoloop::shim {

// A compile, cut where clang's front end hands over to LLVM. Nothing before that depends on a profile.
struct Halves {
  Strings front;
  Strings back;
  std::string bitcode;  // from one to the other
};

struct Step {
  CommandRecord record;
  std::string depfile;
  std::vector<fs::path> named_files;  // by the project's own flags

  bool may_be_kept = false;
  // As the command line spells them.
  std::vector<fs::path> inputs;
  fs::path product;

  std::optional<Halves> halves;  // of a compile that may be cut
  Strings header_words;          // of a header that is precompiled: its command line, were it a front half
  fs::path backend_folder;       // of a link whose backends may be reused
  Hash backend_group;
};

struct Level {
  int value = 2;
  bool of_own_objects = false;  // else the highest in the build so far, for a link of archives only
};

class Rewriter {
 public:
  // `driver` is clang and its mode; `call_id` is unique in the build.
  Rewriter(const TreeLayout& tree, const ShimConfig& config, const fs::path& directory, Strings driver,
           const Strings& arguments, std::string call_id);

  // A configure check, or a call that makes no code: it must behave as in a plain build.
  bool is_check() const;
  Step check() const;

  // These also put each object in its source's place for link().
  std::vector<Step> compiles();
  bool links() const { return call_.action == Action::Link; }
  // Absolute paths.
  std::vector<fs::path> link_inputs() const;
  Step link(Level level) const;

 private:
  Step start(CommandKind kind, const Strings& defaults) const;
  Step compile(const Argument& input, const std::string& object, const std::string& step_id) const;
  Halves halves_of(const Step& whole, const Argument& input, const std::string& step_id) const;
  void add_project_flags(Strings& argv, bool with_preprocessor_flags) const;
  std::string add_depfile(Strings& argv, const std::string& object, const std::string& step_id) const;
  std::string object_for(const Argument& input) const;
  bool is_dropped(const Argument& argument) const;
  CompilerCall without_dropped_flags() const;
  std::string absolute(const std::string& path) const;

  const TreeLayout& tree_;
  const ShimConfig& config_;
  fs::path directory_;
  Strings driver_;
  Strings given_;
  CompilerCall call_;
  std::string call_id_;
  Spelling spelling_;
};

}  // namespace pgoloop::shim
