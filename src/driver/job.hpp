// Runs stages, or reuses them, and keeps the job's events and its generation in the store.
#pragma once

#include "pgoloop/driver/run.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::driver {

struct StagePlace {
  store::StageId id;
  fs::path directory;
  fs::path log;
  Tick tick;
};

// In a stage's result, "summary" is its line of progress, "notes" are for the user, and the
// members of "report" become members of the generation's report.
struct StageSpec {
  std::string kind;
  std::string name;
  Json inputs;  // its key
  // For what a key cannot say: whether the files that an earlier run read are unchanged.
  std::function<bool(const store::FinishedStage&)> still_valid;
  std::function<store::StageOutput(const StagePlace&)> work;
  // False for one that only the first of several equal runs needs.
  bool identifies_generation = true;
};

struct JobSpec {
  std::string kind;
  fs::path project;
  Json request;
  store::GenerationOrigin origin;
  std::optional<std::string> label;
  std::optional<store::JobId> claimed;
  store::Standing standing = store::Standing::Latest;
};

class Job {
 public:
  // Gives the outcome of `body`, whose exceptions become the job's error.
  static RunResult run(store::Store& store, const JobSpec& spec, const Observer& observer,
                       const std::function<void(Job&)>& body);

  store::FinishedStage stage(const StageSpec& spec);
  // Waits until no other job holds the lock of this name.
  FileLock take_turn(const Hash& name, const std::string& waiting_for);
  void note(const std::string& message);

  store::JobId id() const { return id_; }
  store::Store& store() const { return store_; }
  store::GenerationProducts& products() { return products_; }

 private:
  Job(store::Store& store, store::JobId id, const JobSpec& spec, const Observer& observer);

  std::optional<store::FinishedStage> reusable(const StageSpec& spec, const Hash& key) const;
  store::FinishedStage execute(const StageSpec& spec, const Hash& key, const std::string& name);
  void absorb(const Json& result);
  void emit(const store::Event& event);
  void save();
  void succeed();
  void throw_if_cancelled() const;

  store::Store& store_;
  store::JobId id_;
  const JobSpec& spec_;
  const Observer& observer_;
  // Begun only when a stage has to run, so that a job that reuses all can give an earlier one.
  std::optional<store::GenerationId> generation_;
  std::vector<store::StageUse> stages_;
  store::GenerationProducts products_;
  std::string identity_ = spec_.origin.recipe;
  fs::path reserve_;
};

}  // namespace pgoloop::driver
