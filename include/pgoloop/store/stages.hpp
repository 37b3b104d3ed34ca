#pragma once

#include <map>
#include <string>
#include <vector>

#include "pgoloop/store/store.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::store {

struct FinishedStage {
  StageId id;
  std::string result;  // as the engine wrote it
};

// One job's use of a stage, which it may have run or reused.
struct StageUse {
  std::string name;
  std::string kind;
  StageId stage{};
  double seconds = 0;
  bool reused = false;
  std::optional<std::string> why;  // it had to run
};

// Where a dependency's path starts.
enum class Place {
  Project,
  Copied,  // in the project too; the build only carries a copy of it
  Build,
  System,  // absolute
};
inline const Strings& names_of(Place) {
  static const Strings names = {"project", "copied", "build", "system"};
  return names;
}

// A file whose content a stage's result rests on, found out while the stage ran.
struct Dependency {
  Place place = Place::Project;
  std::string path;
  Hash hash;

  void fields(auto& field) {
    field("place", place);
    field("path", path);
    field("hash", hash);
  }
};

struct CommandRow {
  std::string kind;
  std::string directory;
  Strings argv;
  std::string output;
  double seconds = 0;
  std::string reused = "none";
};

// What a stage read, stored and ran.
struct StageTraces {
  std::vector<Dependency> dependencies;
  std::vector<Hash> objects;  // kept for as long as the stage is
  std::vector<CommandRow> commands;
  std::string name;
  std::string inputs;  // the parts of its key, as the engine wrote them
};

// Also makes the stage's directory, empty but for its log.
StageId begin_stage(Store& store, const std::string& kind, const Hash& key);
void finish_stage(Store& store, StageId stage, const std::string& result, const StageTraces& traces);

// The newest few, newest first.
std::vector<FinishedStage> stages_with_key(const Store& store, const Hash& key);
// Of the newest few finished stages of this name, newest first.
Strings recent_inputs_of(const Store& store, const std::string& name);
std::vector<Dependency> dependencies_of(const Store& store, StageId stage);
bool objects_intact(const Store& store, StageId stage);
std::vector<CommandRow> commands_of(const Store& store, StageId stage);

// How many commands the newest finished build ran; 0 if there is none.
std::size_t latest_command_count(const Store& store);
bool is_part_of_a_success(const Store& store, StageId stage);
// The files that any workload has read, from the top of the project or of its copy.
std::vector<fs::path> files_read_by_workloads(const Store& store);
// Leaves only the log of each stage that was interrupted.
void remove_dead_trees(const Store& store);

// A file in the project that a workload wrote, and so no edit of the user's.
struct Byproduct {
  bool created = false;
  std::int64_t modified_at = 0;

  void fields(auto& field) {
    field("created", created);
    field("modified_at", modified_at);
  }
};
using Byproducts = std::map<fs::path, Byproduct>;

Byproducts byproducts(const Store& store);
void add_byproducts(Store& store, const Byproducts& more);

}  // namespace pgoloop::store
