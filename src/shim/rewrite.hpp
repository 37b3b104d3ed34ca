// Turns one call from the build into the commands that really run. Each is one compile or one
// link, so that it has its own flags, dependency file, remarks and record.
#pragma once

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/shim/guide.hpp"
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

constexpr const char* fat_objects_flag = "-ffat-lto-objects";

// One of a call's sources.
struct Unit {
  Argument input;
  std::string object;
  std::string id;  // unique in the build
  Strings keys;    // for the guide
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

  const CompilerCall& call() const { return call_; }
  // The call as the build gave it.
  Strings verbatim() const;

  const std::vector<Unit>& units() const { return units_; }
  Step compile(const Unit& unit, Treatment treatment, const Strings& more_flags = {}) const;

  bool links() const { return call_.action == Action::Link; }
  // With the project's own flags and linker.
  Step plain_link() const;
  Step changed_link(const Advice& advice, Level level) const;

 private:
  Step start(CommandKind kind, Treatment treatment, const Strings& defaults) const;
  Step start_link(const Advice& advice) const;
  Strings keys_of(const Argument& input, const std::string& object) const;
  Halves halves_of(const Step& whole, const Unit& unit) const;
  const Strings& defaults_for(Treatment treatment) const;
  const Strings& flags_for(Treatment treatment) const;
  const Strings& front_flags_for(Treatment treatment) const;
  void add_project_flags(Strings& argv, Treatment treatment, bool with_preprocessor_flags) const;
  std::string add_depfile(Strings& argv, const std::string& object, const std::string& step_id) const;
  std::string object_for(const Argument& input) const;
  bool is_dropped(const Argument& argument, Treatment treatment) const;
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
  std::vector<Unit> units_;
};

}  // namespace pgoloop::shim
