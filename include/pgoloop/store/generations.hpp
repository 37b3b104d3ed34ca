#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/store/profiles.hpp"
#include "pgoloop/store/store.hpp"
#include "pgoloop/support/json.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::store {

// Known before the first stage.
struct GenerationOrigin {
  std::string recipe;
  std::optional<std::string> source_revision;
  std::optional<bool> source_dirty;
  Json toolchain = Json::object();
  Json options = Json::object();
};

// What the stages have made so far.
struct GenerationProducts {
  std::optional<StoredProfile> profile;
  std::optional<StageId> build_stage;
  std::optional<fs::path> build_directory;
  // Outputs, reach, notes and so on, as `show --json` prints them.
  Json report = Json::object();
};

struct StageUse {
  std::string name;
  std::string kind;
  StageId stage;
  double seconds = 0;
  bool reused = false;
};

struct Generation {
  GenerationId id;
  std::string status;  // running, succeeded, failed, interrupted
  GenerationOrigin origin;
  GenerationProducts products;
  std::vector<StageUse> stages;
  Strings labels;
  std::string created_at;
  std::optional<std::string> finished_at;
  std::optional<std::string> error;
  std::optional<std::string> hint;

  bool succeeded() const { return status == "succeeded"; }
};

GenerationId begin_generation(Store& store, JobId job, const GenerationOrigin& origin);
void save_progress(Store& store, GenerationId generation, const std::vector<StageUse>& stages,
                   const GenerationProducts& products);
// A generation that is only a step towards an answer stands aside, and is never `latest`.
enum class Standing { Latest, Aside };
// `identity` is what a later run finds it by.
void mark_succeeded(Store& store, GenerationId generation, const Hash& identity, Standing standing);
std::optional<GenerationId> find_by_identity(const Store& store, const Hash& identity);

Generation load_generation(const Store& store, GenerationId generation);
// Newest first.
std::vector<GenerationId> recent_generations(const Store& store, std::optional<std::int64_t> limit);

// A number, a label, "latest" or "previous".
std::optional<GenerationId> find_generation(const Store& store, const std::string& name);
GenerationId resolve_generation(const Store& store, const std::string& name);

void check_label_name(const std::string& name);
// Gives the generation that had the label before.
std::optional<GenerationId> set_label(Store& store, const std::string& name, GenerationId generation);
GenerationId remove_label(Store& store, const std::string& name);

}  // namespace pgoloop::store
