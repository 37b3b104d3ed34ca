#include "pgoloop/engine/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/engine/reasons.hpp"
#include "pgoloop/engine/stage_log.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::engine {

using store::EventKind;

namespace {

// A file of this size is removed when a stage fails, so that there is room to record that the disk
// was full.
constexpr std::size_t reserve_bytes = 1 << 20;

// So that a later run can say what has changed.
void keep_key(const std::string& name, const Key& key, Workplace& place) {
  place.traces.name = name;
  place.traces.inputs = exact_text(key.parts());
  for (const auto& [input, items] : key.lists()) {
    const TemporaryDirectory scratch(place.directory);
    write_file(scratch.path() / "list", items);
    place.keep(scratch.path() / "list");
  }
}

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
  if (!is_dry_ && is_cancel_asked(store_, id_)) throw store::cancellation();
}

void Job::emit(const store::Event& event) {
  if (is_dry_) return;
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

std::string unused_name(const std::string& name, const std::vector<store::StageUse>& taken) {
  std::string unused = name;
  for (int round = 2; std::ranges::count(taken, unused, &store::StageUse::name) > 0; ++round)
    unused = fmt::format("{}-{}", name, round);
  return unused;
}

std::variant<StageResult, std::string> Job::reuse(const AnyStage& stage) {
  const Stopwatch clock;
  Change of_newest;
  for (const store::FinishedStage& finished : stages_with_key(store_, stage.key.hash())) {
    StageResult result = result_of(finished);
    const Earlier earlier{store_, finished.id, ran_stage(store_, id_, finished.id)};
    Change change;
    if (!result.reusable) change = "what it rests on cannot be checked, such as its standard input";
    if (!change && stage.what_changed) change = stage.what_changed(earlier, result.output);
    if (!change && !objects_intact(store_, finished.id))
      change = "a file that it stored is missing or damaged";
    if (!of_newest) of_newest = change;
    if (change) continue;
    stages_.push_back({.name = stage.name,
                       .kind = stage.kind,
                       .stage = finished.id,
                       .seconds = clock.seconds(),
                       .reused = true});
    emit({EventKind::Reused, stage.name, result.summary, clock.seconds(), finished.id});
    return result;
  }
  return of_newest ? printable(*of_newest) : why_key_is_new(store_, stage.name, stage.key);
}

Tick Job::ticker(const AnyStage& stage, Workplace& place) {
  return [&, clock = Stopwatch(), published = std::string()]() mutable {
    throw_if_cancelled();
    if (place.limits_log) limit_log(place.log, place.log_marks);
    const std::string line = place.progress ? place.progress() : "";
    if (line != published) publish_progress(store_, place.id, line);
    published = line;
    observer_({EventKind::Progress, stage.name, progress_of(store_, place.id), clock.seconds()});
  };
}

StageResult Job::execute(const AnyStage& stage, const std::string& why) {
  const auto machine =
      lock_machine(LockMode::Shared, [&] { emit({.message = "waiting for a benchmark to end"}); });
  const Stopwatch clock;
  const StageId id = begin_stage(store_, stage.kind, stage.key.hash());
  stages_.push_back({.name = stage.name, .kind = stage.kind, .stage = id, .why = why});
  before_work_();
  emit({.kind = EventKind::Started,
        .stage = stage.name,
        .message = why == first_run ? "" : why,
        .stage_id = id});

  Workplace place{
      .store = store_, .id = id, .directory = store_.stage_directory(id), .log = store_.stage_log(id)};
  place.tick = ticker(stage, place);
  place.mention = std::bind_front(&Job::note, this);
  try {
    place.result.output = stage.run(place);
    limit_log(place.log, place.log_marks);
    keep_key(stage.name, stage.key, place);
    finish_stage(store_, id, exact_text(place.result), place.traces);
    stages_.back().seconds = clock.seconds();
    emit({EventKind::Finished, stage.name, place.result.summary, clock.seconds()});
    return place.result;
  } catch (const std::exception&) {
    stages_.back().seconds = clock.seconds();
    fs::remove(reserve_);
    emit({EventKind::Failed, stage.name, "", clock.seconds()});
    limit_log(place.log, {});
    throw;
  }
}

Document Job::predict(const AnyStage& stage, const std::string& why) {
  stages_.push_back({.name = stage.name, .kind = stage.kind, .why = why});
  if (!stage.predict) throw WouldRun();
  return stage.predict();
}

Document Job::run_or_reuse(AnyStage& stage) {
  throw_if_interrupted();
  throw_if_cancelled();
  stage.name = unused_name(stage.name, stages_);
  stage.key("pgoloop's version", PGOLOOP_VERSION);
  stage.key("the kind of stage", stage.kind);
  // Of two jobs that need the same stage, one runs it, and the other then finds it done.
  std::optional<FileLock> turn;
  if (!is_dry_) turn = take_turn(stage.key.hash(), "another job's stage " + stage.name);

  std::variant<StageResult, std::string> found = reuse(stage);
  if (const auto* why = std::get_if<std::string>(&found)) {
    if (is_dry_) return predict(stage, *why);
    found = execute(stage, *why);
  }
  const StageResult& result = std::get<StageResult>(found);
  for (const std::string& message : result.notes) note(message);
  return result.output;
}

}  // namespace pgoloop::engine
