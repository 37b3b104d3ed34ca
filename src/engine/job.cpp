#include "pgoloop/engine/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::engine {

using store::EventKind;

namespace {

// A file of this size is removed when a stage fails, so that there is room to record that the disk
// was full.
constexpr std::size_t reserve_bytes = 1 << 20;

}  // namespace

Job::Job(store::Store& store, JobId id, Observer observer, std::function<void()> before_work)
    : store_(store), id_(id), observer_(std::move(observer)), before_work_(std::move(before_work)) {}

std::optional<Error> Job::attempt(const std::function<void()>& body) {
  try {
    const TemporaryDirectory reserve(store_.scratch_directory());
    reserve_ = reserve.path() / "reserve";
    write_file(reserve_, std::string(reserve_bytes, 'r'));
    body();
    return std::nullopt;
  } catch (const std::exception& exception) {
    Error error = as_error(exception);
    // Every program fails in its own words on a full disk, so the free space is the only sure sign.
    const bool disk_is_full = fs::space(store_.root()).available < 2 * reserve_bytes;
    if (!disk_is_full || error.status() >= ExitStatus::Interrupted) return error;
    return failure(fmt::format("the store's disk is full: {}", error.what()),
                   "free some space, for example with 'pgoloop gc', and run the same command again");
  }
}

void Job::throw_if_cancelled() const {
  if (is_cancel_asked(store_, id_)) throw store::cancellation();
}

void Job::emit(const store::Event& event) {
  add_event(store_, id_, event);
  observer_(event);
}

void Job::note(const std::string& message) {
  if (std::ranges::count(notes_, message) > 0) return;
  notes_.push_back(message);
  emit({.kind = EventKind::Note, .message = message});
}

FileLock Job::take_turn(const Hash& name, const std::string& waiting_for) {
  return FileLock::acquire(store_.lock_path(name.hex), LockMode::Exclusive,
                           [&] { emit({.message = "waiting for " + waiting_for}); });
}

// "train", then "train-2".
std::string Job::unused_name(const std::string& name) const {
  std::string unused = name;
  for (int round = 2; std::ranges::count(stages_, unused, &store::StageUse::name) > 0; ++round)
    unused = fmt::format("{}-{}", name, round);
  return unused;
}

std::optional<StageResult> Job::reuse(const AnyStage& stage, const Hash& key) {
  const Stopwatch clock;
  for (const store::FinishedStage& finished : stages_with_key(store_, key)) {
    StageResult result = result_of(finished);
    const Earlier earlier{store_, finished.id, ran_stage(store_, id_, finished.id)};
    if (!result.reusable) continue;
    if (stage.still_valid && !stage.still_valid(earlier, result.output)) continue;
    if (!objects_intact(store_, finished.id)) continue;
    stages_.push_back({.name = stage.name,
                       .kind = stage.kind,
                       .stage = finished.id,
                       .seconds = clock.seconds(),
                       .reused = true});
    emit({EventKind::Reused, stage.name, result.summary, clock.seconds()});
    return result;
  }
  return std::nullopt;
}

StageResult Job::execute(const AnyStage& stage, const Hash& key) {
  const auto machine =
      lock_machine(LockMode::Shared, [&] { emit({.message = "waiting for a benchmark to end"}); });
  const Stopwatch clock;
  const StageId id = begin_stage(store_, stage.kind, key);
  stages_.push_back({.name = stage.name, .kind = stage.kind, .stage = id});
  before_work_();
  emit({.kind = EventKind::Started, .stage = stage.name, .stage_id = id});

  Workplace place{
      .store = store_, .id = id, .directory = store_.stage_directory(id), .log = store_.stage_log(id)};
  place.tick = [&] {
    throw_if_cancelled();
    // Progress is shown but not stored, since the log has it all.
    observer_({EventKind::Progress, stage.name, last_log_line(place.log), clock.seconds()});
  };
  try {
    place.result.output = stage.run(place);
    finish_stage(store_, id, exact_text(place.result), place.traces);
    stages_.back().seconds = clock.seconds();
    emit({EventKind::Finished, stage.name, place.result.summary, clock.seconds()});
    return place.result;
  } catch (const std::exception&) {
    stages_.back().seconds = clock.seconds();
    fs::remove(reserve_);
    emit({EventKind::Failed, stage.name, "", clock.seconds()});
    throw;
  }
}

Document Job::run_or_reuse(AnyStage& stage) {
  throw_if_interrupted();
  throw_if_cancelled();
  stage.name = unused_name(stage.name);
  stage.key("pgoloop's version", PGOLOOP_VERSION);
  stage.key("the kind of stage", stage.kind);
  const Hash key = stage.key.hash();
  // Of two jobs that need the same stage, one runs it, and the other then finds it done.
  const FileLock turn = take_turn(key, "another job's stage " + stage.name);

  std::optional<StageResult> result = reuse(stage, key);
  if (!result) result = execute(stage, key);
  for (const std::string& message : result->notes) note(message);
  return result->output;
}

}  // namespace pgoloop::engine
