// What pgoloop and its compiler shim tell each other, through files in a build tree:
//
//   bin/clang ...   links to the shim, first on the build's PATH
//   shim.conf       a ShimConfig, found beside bin/ so that a scrubbed environment loses nothing
//   commands.log    a CommandRecord per compiler call
//   reads.log       the dependency file of each call
//   side.log        a CommandRecord per compile that pgoloop is to repeat for its remarks
//
// All are "key=value" fields, each ended by a NUL; an empty field ends a record. A record is one
// append, so parallel compiles do not mix.
#pragma once

#include <functional>
#include <string>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::shim {

struct TreeLayout {
  fs::path root;

  // The project: a link to it, or a copy if the build writes among its sources.
  fs::path source() const { return root / "source"; }
  fs::path build() const { return root / "build"; }
  fs::path bin() const { return root / "bin"; }
  fs::path config() const { return root / "shim.conf"; }
  fs::path commands() const { return root / "commands.log"; }
  fs::path reads() const { return root / "reads.log"; }
  fs::path side_compiles() const { return root / "side.log"; }
  fs::path remarks() const { return root / "remarks"; }
  fs::path replay() const { return root / "replay"; }
  fs::path scratch() const { return root / "scratch"; }
};

struct ShimConfig {
  // While configuring, every call is a check and gets none of our flags.
  bool configuring = false;
  // The build runs outside the tree, and the profile names sources by their absolute paths.
  bool in_place = false;
  bool record_inlines = false;
  // With exact counts, remarks make clang work out a function's block frequencies again for each
  // of its loops, which triples the time of an amalgamation. So the link need not wait for that.
  bool record_large_files_aside = false;
  std::string clang;
  std::string linker;
  std::string ccache;  // empty: none
  Strings ccache_environment;
  std::string thinlto_cache;  // the start of its directories' names; empty: none
  // The real source directory, if source/ is a link, and the checkout around it.
  std::string project;
  std::string checkout;
  std::string default_level;  // for a compile without -O; may be empty
  Strings compile_defaults;
  Strings compile_flags;
  Strings link_defaults;
  Strings link_flags;
  Strings distributed_flags;
  Strings conflicting_flags;
};

std::string encode(const ShimConfig& config);
ShimConfig read_config(const fs::path& file);

// A backend is the postlink of one module, where the build runs that itself.
enum class CommandKind { Check, Compile, Assemble, Link, Backend };
std::string kind_name(CommandKind kind);

struct CommandRecord {
  CommandKind kind = CommandKind::Check;
  std::string directory;
  Strings argv;  // as run, with response files expanded
  // argv from this index on was appended by pgoloop.
  std::size_t first_appended = 0;
  Strings dropped;  // the project's flags that were left out
  std::string source;
  std::string output;  // absolute
  std::string output_hash;
  std::string level;  // "-O2"; empty if none was given
  bool level_defaulted = false;
  std::string remarks;  // the file, or for a link the common prefix of its files
  int exit_status = 0;
  double seconds = 0;
};

// The source of a compile or the output of a link, named alike in every build.
std::string unit_of(const TreeLayout& tree, const CommandRecord& record);
// In replay/. The file of the empty unit is for every command, and its absence turns replay off.
std::string replay_file_name(const std::string& phase, const std::string& inliner, const std::string& unit);

std::string encode(const CommandRecord& record);
// The compiles and links that succeeded. A last record that was cut short is left out.
std::vector<CommandRecord> read_commands(const fs::path& log);

std::string encode_reads(const std::string& directory, const std::string& depfile);
void for_each_depfile(const fs::path& log,
                      const std::function<void(const fs::path& directory, std::string_view depfile)>& visit);

}  // namespace pgoloop::shim
