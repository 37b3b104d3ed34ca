// An action is one run of clang or lld that need not be repeated: its result is known by its command line
// and by what it found at every path that it looked at. Its outputs are the files that it wrote.
//
// No list says which flags read or write files. An action that did anything which a later hit could not
// stand for, such as asking for the date or writing outside the build, is just not kept.
#pragma once

#include "pgoloop/actions/cache.hpp"

namespace pgoloop::actions {

// A name for any process's working directory.
constexpr std::string_view working_directory = "/proc/self/cwd";

// A file in a site's scratch folder that holds the path of its project.
constexpr const char* project_note = "project";

// Where actions run. Each build has a tree of its own, so its path must be in no key and no kept output.
struct Site {
  fs::path tree;
  fs::path profile_folder;  // the same holds for this; may be empty
  fs::path project;         // which only the flags that remove it from paths may name; may be empty
  fs::path scratch;
  fs::path directory;    // the working one
  std::string call_id;   // in the names of this call's own files, and nowhere else
  std::string compiler;  // its identity
  fs::path observer;
  std::optional<Cache> cache;
  Helpers helpers;
};

struct Action {
  Command command;
  // Their content is part of the key, and it must have been seen to read them.
  std::vector<fs::path> inputs;
  // It must have been seen to write this, unless it is empty.
  fs::path product;
  // An output that is a list of paths, in which the tree's is replaced on a hit. No other output may have it.
  fs::path depfile;
  // Paths that start with one of these are no inputs or outputs. `more_key` must stand for what it reads
  // there.
  Strings own_paths;
  std::string more_key;
  bool may_be_kept = true;

  // Runs the command, if observe() alone is not enough.
  std::function<Observation(const Command&)> execute;
  // Works something out from a run, which is kept with it.
  std::function<std::string(const Observation&)> examine;
};

struct Outcome {
  int exit_status = 0;
  bool reused = false;
  bool was_observed = true;
  Printed printed;
  std::string finding;
  Strings read;
  Strings missing;  // paths at which it looked and found nothing
};

Outcome perform(const Action& action, const Site& site);

// A precompiled header differs in each tree, since it holds paths and times. From now on, the actions that
// read this one depend on `identity`, not on its bytes.
void set_identity(const fs::path& precompiled, const std::optional<Hash>& identity, const Site& site);
bool has_identity(const std::string& file, const Site& site);
// Of all the files that a run read, other than `left_out`. Nothing if a hit could not stand for that run.
std::optional<Hash> digest_of_reads(const Observation& run, const Strings& left_out, const Site& site);
// Of a command line, alike in every tree unless it puts the tree's path into a macro.
Hash digest_of_words(const Strings& words, const Site& site);

// With a response file if it is too long for the kernel.
Strings fitted(Strings argv, const Site& site);

}  // namespace pgoloop::actions
