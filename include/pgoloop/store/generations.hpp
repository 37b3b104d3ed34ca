#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/model/report.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop::store {

struct ToolchainRecord {
  std::string clang;
  std::string version;
  Hash identity;

  void fields(auto& field) {
    field("clang", clang);
    field("version", version);
    field("identity", identity);
  }
};

// What is known before the first stage.
struct GenerationOrigin {
  std::string recipe;
  std::optional<std::string> source_revision;
  std::optional<bool> source_dirty;
  ToolchainRecord toolchain;
  // config/record.hpp writes these two, and makes a Plan of them again. `options` is what users are
  // shown. `plan` is exact, but format 1 did not have it. An imported profile has neither.
  Document options;
  std::optional<Document> plan;
};

// What the stages have made so far.
struct GenerationProducts {
  std::optional<StoredProfile> profile;
  std::optional<StageId> build_stage;       // the optimized build's
  std::optional<fs::path> build_directory;  // after any post-link steps
  Report report;
};

enum class GenerationStatus { Running, Succeeded, Failed, Interrupted };
inline const Strings& names_of(GenerationStatus) {
  static const Strings names = {"running", "succeeded", "failed", "interrupted"};
  return names;
}

struct Generation {
  GenerationId id{};
  GenerationStatus status = GenerationStatus::Running;
  GenerationOrigin origin;
  GenerationProducts products;
  std::vector<StageUse> stages;
  Strings labels;
  std::string created_at;
  std::optional<std::string> finished_at;
  std::optional<std::string> error;
  std::optional<std::string> hint;

  bool succeeded() const { return status == GenerationStatus::Succeeded; }
};

GenerationId begin_generation(Store& store, JobId job, const GenerationOrigin& origin);
void save_progress(Store& store, GenerationId generation, const std::vector<StageUse>& stages,
                   const GenerationProducts& products);
void save_time_shares(Store& store, GenerationId generation, const collect::TimeShares& time);
void save_speed_over_reference(Store& store, GenerationId generation, const SpeedReport& speed);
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
// Bad input if there is none of that name.
GenerationId resolve_generation(const Store& store, const std::string& name);
Generation load_generation(const Store& store, const std::string& name);

void check_label_name(const std::string& name);
// Gives the generation that had the label before.
std::optional<GenerationId> set_label(Store& store, const std::string& name, GenerationId generation);
GenerationId remove_label(Store& store, const std::string& name);

}  // namespace pgoloop::store
