// What pgoloop and its compiler shim tell each other, through files in a build tree:
//
//   bin/clang ...   links to the shim, first on the build's PATH
//   tools/clang ... the same among clang's neighbours, for build systems that take a compiler's path
//   guide/          what the reference build showed of each command (guide.hpp)
//   shim.conf       a ShimConfig, found beside bin/ so that a scrubbed environment loses nothing
//   commands.log    a CommandRecord per compiler call
//   reads.log       the Reads of each call
//
// All are in the format of support/records.hpp. A record is one append, so parallel compiles do not mix.
#pragma once

#include <functional>
#include <string>

#include "pgoloop/actions/calls.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::shim {

struct CommandRecord;

struct TreeLayout {
  fs::path root;

  // The project: a link to it, or a copy if the build writes among its sources.
  fs::path source() const { return root / "source"; }
  fs::path build() const { return root / "build"; }
  fs::path bin() const { return root / "bin"; }
  fs::path tools() const { return root / "tools"; }
  fs::path guide() const { return root / "guide"; }
  // The files that the build made, with NULs between them.
  fs::path inventory() const { return root / "inventory"; }
  fs::path config() const { return root / "shim.conf"; }
  fs::path commands() const { return root / "commands.log"; }
  fs::path reads() const { return root / "reads.log"; }
  fs::path remarks() const { return root / "remarks"; }
  fs::path replay() const { return root / "replay"; }
  fs::path scratch() const { return root / "scratch"; }
  // It exists once clang has been found not to load the observer library.
  fs::path unobserved_mark() const { return scratch() / "unobserved"; }
  // The object of a compile that has remarks, as it was made.
  fs::path object_of(const CommandRecord& compile) const;
  // That one if it is still there, else the compile's output.
  fs::path kept_object_of(const CommandRecord& compile) const;
};

// Which commands get pgoloop's flags.
enum class Reach {
  AllButChecks,  // for want of a reference build, so checks are told by their names
  Guided,        // those that the guide names
  None,          // this is the reference build
};

// Which of pgoloop's flags a command gets. A link without LTO keeps the project's own linker.
enum class Treatment {
  Full,
  NoLto,
  Archived,  // as NoLto, and with no remarks, since no link takes it
  NoProfile,
  Plain,
};

inline bool has_lto(Treatment treatment) {
  return treatment == Treatment::Full || treatment == Treatment::NoProfile;
}
inline bool has_profile(Treatment treatment) {
  return treatment != Treatment::NoProfile && treatment != Treatment::Plain;
}
inline Treatment without_lto(Treatment treatment) {
  if (!has_lto(treatment)) return treatment;
  return has_profile(treatment) ? Treatment::NoLto : Treatment::Plain;
}
inline Treatment without_profile(Treatment treatment) {
  return has_lto(treatment) ? Treatment::NoProfile : Treatment::Plain;
}

struct ShimConfig {
  Reach reach = Reach::AllButChecks;
  // While configuring, every call is a check and gets none of our flags.
  bool configuring = false;
  // The build runs outside the tree, and the profile names sources by their absolute paths.
  bool in_place = false;
  bool record_inlines = false;
  std::string clang;
  std::string linker;
  std::string compiler_identity;
  std::string observer;
  std::string cache;  // the action cache's folder; empty: none
  actions::Helpers helpers;
  std::string profile_folder;
  std::string ccache;  // empty: none
  Strings ccache_environment;
  // The real source directory, if source/ is a link, and the checkout around it.
  std::string project;
  std::string checkout;
  std::string file_macro_root;  // what __FILE__ starts with in place of source/; empty: it is relative
  std::string default_level;    // for a compile without -O; may be empty
  Strings compile_defaults;
  Strings compile_flags;
  Strings front_flags;  // for the front half, in place of compile_flags; empty: compile whole
  Strings link_defaults;
  Strings link_flags;
  Strings program_flags;
  Strings library_flags;
  Strings distributed_flags;
  Strings conflicting_flags;

  // In place of compile_flags, for the other treatments.
  Strings no_lto_flags;
  Strings archived_flags;
  Strings no_profile_flags;
  // In place of compile_defaults and front_flags, for a compile that has no profile.
  Strings plain_defaults;
  Strings plain_front_flags;
  // A compile that fails is tried without each of these.
  Strings dispensable_flags;
  Strings own_linker_flags;     // in place of link_flags
  Strings runtime_flags;        // for a link that makes a program or a library
  Strings direct_linker_flags;  // for the same, where the build or another language's compiler calls ld
  bool honours_no_lto = false;
  Strings no_lto_patterns;
  Strings no_profile_patterns;

  void fields(const auto& visit) {
    visit("reach", reach);
    visit("configuring", configuring);
    visit("in_place", in_place);
    visit("record_inlines", record_inlines);
    visit("clang", clang);
    visit("linker", linker);
    visit("compiler_identity", compiler_identity);
    visit("observer", observer);
    visit("cache", cache);
    helpers.fields(visit);
    visit("profile_folder", profile_folder);
    visit("ccache", ccache);
    visit("ccache_environment", ccache_environment);
    visit("project", project);
    visit("checkout", checkout);
    visit("file_macro_root", file_macro_root);
    visit("default_level", default_level);
    visit("compile_default", compile_defaults);
    visit("compile", compile_flags);
    visit("front", front_flags);
    visit("link_default", link_defaults);
    visit("link", link_flags);
    visit("program", program_flags);
    visit("library", library_flags);
    visit("distributed", distributed_flags);
    visit("conflicting", conflicting_flags);
    visit("no_lto", no_lto_flags);
    visit("archived", archived_flags);
    visit("no_profile", no_profile_flags);
    visit("plain_default", plain_defaults);
    visit("plain_front", plain_front_flags);
    visit("dispensable", dispensable_flags);
    visit("own_linker", own_linker_flags);
    visit("runtime", runtime_flags);
    visit("direct_linker", direct_linker_flags);
    visit("honours_no_lto", honours_no_lto);
    visit("no_lto_pattern", no_lto_patterns);
    visit("no_profile_pattern", no_profile_patterns);
  }
};

std::string encode(const ShimConfig& config);
ShimConfig read_config(const fs::path& file);

// A backend is the postlink of one module, where the build runs that itself. A direct link is a call of ld.
enum class CommandKind { Check, Compile, Assemble, Link, Backend, DirectLink };
std::string kind_name(CommandKind kind);

// How much of a command came from the cache. Part is a compile's front half, or some of a link's backends.
enum class Reuse { None, Part, All };
inline const Strings& names_of(Reuse) {
  static const Strings names = {"none", "part", "all"};
  return names;
}

struct CommandRecord {
  CommandKind kind = CommandKind::Check;
  std::string directory;
  // As run, with response files expanded. For a compile that ran in halves, the whole that they stand for.
  Strings argv;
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
  Reuse reuse = Reuse::None;
  // Where its back half or each of its backends ran, and for how long, if that was on a cluster.
  Strings nodes;
  std::vector<double> node_seconds;
  double local_cpu_seconds = 0;  // of the programs that it ran here

  Treatment treatment = Treatment::Full;
  // Why it got less than all flags, if the user should know.
  std::string why;
  std::string left_out_flag;  // a dispensable one
  bool unforeseen = false;    // by the guide
  Strings keys;               // by which a guide would name it
  std::string fingerprint;    // of its output (objects.hpp)
  Strings given;              // the project's own flags, and a link's libraries
  Strings listings;           // of a link: files in scratch/ that list the objects which it took
  std::string errors;         // the start of what it printed if it failed, or did so with all flags

  bool is_link() const { return kind == CommandKind::Link || kind == CommandKind::DirectLink; }

  void fields(const auto& visit) {
    visit("kind", kind);
    visit("directory", directory);
    visit("arg", argv);
    visit("first_appended", first_appended);
    visit("dropped", dropped);
    visit("source", source);
    visit("output", output);
    visit("output_hash", output_hash);
    visit("level", level);
    visit("level_defaulted", level_defaulted);
    visit("remarks", remarks);
    visit("exit_status", exit_status);
    visit("seconds", seconds);
    visit("reuse", reuse);
    visit("node", nodes);
    visit("node_seconds", node_seconds);
    visit("local_cpu_seconds", local_cpu_seconds);
    visit("treatment", treatment);
    visit("why", why);
    visit("left_out_flag", left_out_flag);
    visit("unforeseen", unforeseen);
    visit("key", keys);
    visit("fingerprint", fingerprint);
    visit("given", given);
    visit("listing", listings);
    visit("errors", errors);
  }
};

// The source of a compile or the output of a link, named alike in every build.
std::string unit_of(const TreeLayout& tree, const CommandRecord& record);
// In replay/. The file of the empty unit is for every command, and its absence turns replay off.
std::string replay_file_name(const std::string& phase, const std::string& inliner, const std::string& unit);
// In a replay line, it stands for the ".llvm.N" of the unit's static functions. No real N starts with 0.
constexpr std::string_view placeholder_start = ".llvm.0";
std::string promotion_placeholder(const std::string& unit);

std::string encode(const CommandRecord& record);
// The compiles and links that succeeded. A last record that was cut short is left out.
std::vector<CommandRecord> read_commands(const fs::path& log);
// Those that failed too.
std::vector<CommandRecord> read_attempts(const fs::path& log);

struct Reads {
  std::string directory;
  std::string depfile;
  Strings missing;  // paths, perhaps outside the build, at which it looked and found nothing

  void fields(const auto& visit) {
    visit("directory", directory);
    visit("depfile", depfile);
    visit("missing", missing);
  }
};

std::string encode(const Reads& reads);
void for_each_reads(const fs::path& log, const std::function<void(Reads)>& visit);

}  // namespace pgoloop::shim
