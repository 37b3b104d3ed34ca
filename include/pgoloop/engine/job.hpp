// Runs stages or reuses them, and writes what happens to the store as events.
#pragma once

#include <variant>

#include "pgoloop/engine/stage.hpp"
#include "pgoloop/store/jobs.hpp"

namespace pgoloop::engine {

using Observer = std::function<void(const store::Event&)>;

// Ends a dry run, at the first stage whose output it cannot know.
struct WouldRun {};

class Job {
 public:
  // `before_work` is called each time that a stage has to run, once it is among stages().
  Job(store::Store& store, JobId id, Observer observer, std::function<void()> before_work);

  // A dry run. It runs no stage and records nothing.
  explicit Job(store::Store& store) : store_(store), is_dry_(true) {}

  // Gives the error with which `body` ended, if any.
  std::optional<Error> attempt(const std::function<void()>& body);

  template <Stage S>
  S::Output run(const S& stage) {
    typename S::Output output = prepare(stage);
    lineage_.push_back(stages_.back().stage);
    return output;
  }

  // For a stage that only the first of several equal jobs needs, and so is no part of lineage().
  template <Stage S>
  S::Output prepare(const S& stage) {
    using Output = S::Output;
    AnyStage any{.kind = S::kind, .name = S::kind};
    if constexpr (requires { stage.name(); }) any.name = stage.name();
    stage.key(any.key);
    if constexpr (requires { &S::what_changed; }) {
      any.what_changed = [&](const Earlier& earlier, const Document& output) {
        return stage.what_changed(earlier, output.as<Output>());
      };
    }
    if constexpr (requires { stage.predict(); }) any.predict = [&] { return Document::of(stage.predict()); };
    any.run = [&](Workplace& place) { return Document::of(stage.run(place), Fields::Mode::WriteExactly); };
    return run_or_reuse(any).as<Output>();
  }

  // Waits until no other job holds the lock of this name.
  FileLock take_turn(const Hash& name, const std::string& waiting_for);
  // The same note is given only once.
  void note(const std::string& message);

  bool is_dry() const { return is_dry_; }
  JobId id() const { return id_; }
  store::Store& store() const { return store_; }
  const std::vector<store::StageUse>& stages() const { return stages_; }
  const Strings& notes() const { return notes_; }
  // The stages that its result comes from. Two jobs with the same lineage have the same result.
  const std::vector<StageId>& lineage() const { return lineage_; }

 private:
  struct AnyStage {
    std::string kind;
    std::string name;
    Key key;
    std::function<Change(const Earlier&, const Document&)> what_changed;
    std::function<Document()> predict;
    std::function<Document(Workplace&)> run;
  };

  Document run_or_reuse(AnyStage& stage);
  // The result of an earlier run, or why there is none.
  std::variant<StageResult, std::string> reuse(const AnyStage& stage);
  StageResult execute(const AnyStage& stage, const std::string& why);
  Document predict(const AnyStage& stage, const std::string& why);
  Tick ticker(const AnyStage& stage, Workplace& place);
  void emit(const store::Event& event);
  void throw_if_cancelled() const;

  store::Store& store_;
  bool is_dry_ = false;
  JobId id_{};
  Observer observer_;
  std::function<void()> before_work_;
  std::vector<store::StageUse> stages_;
  std::vector<StageId> lineage_;
  Strings notes_;
  fs::path reserve_;
};

// "train", then "train-2".
std::string unused_name(const std::string& name, const std::vector<store::StageUse>& taken);

}  // namespace pgoloop::engine
