#include "job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::driver {

using store::EventKind;

namespace {

// Given up when a job fails, so that there is room to record that the disk was full.
constexpr std::size_t reserve_bytes = 1 << 20;

}  // namespace

Job::Job(store::Store& store, store::JobId id, const JobSpec& spec, const Observer& observer)
    : store_(store), id_(id), spec_(spec), observer_(observer) {
  products_.report = {{"outputs", Json::array()}, {"notes", Json::array()}};
}

RunResult Job::run(store::Store& store, const JobSpec& spec, const Observer& observer,
                   const std::function<void(Job&)>& body) {
  defer_interrupts();
  const FileLock in_use =
      store.lock(LockMode::Shared, [&] { observer({.message = "waiting for 'pgoloop gc'"}); });
  const auto running =
      spec.claimed ? std::nullopt : std::optional(start_job(store, spec.kind, spec.project, spec.request));
  Job job(store, running ? running->id : *spec.claimed, spec, observer);
  RunResult result;
  try {
    const TemporaryDirectory reserve(store.scratch_directory());
    write_file(job.reserve_ = reserve.path() / "reserve", std::string(reserve_bytes, 'r'));
    // Two jobs that ask the same give one generation, instead of taking its stages in turns.
    const FileLock turn =
        job.take_turn(hash_bytes(to_text(spec.request)), "another job with the same command");
    body(job);
    job.succeed();
  } catch (const std::exception& exception) {
    result.error = as_error(exception);
    // Compilers and workloads each have their own way to fail on it.
    if (result.error->status() < ExitStatus::Interrupted &&
        fs::space(store.root()).available < 2 * reserve_bytes) {
      result.error =
          failure(fmt::format("the store's disk is full: {}", exception.what()),
                  "free some space, for example with 'pgoloop gc', and run the same command again");
    }
    if (job.generation_) job.save();
    finish_job(store, job.id_, job.generation_, result.error, job.stages_);
  }
  if (job.generation_) {
    result.generation = load_generation(store, *job.generation_);
    result.generation->stages = job.stages_;
  }
  return result;
}

void Job::throw_if_cancelled() const {
  if (is_cancel_asked(store_, id_)) {
    throw Error(ExitStatus::Terminated, "the job was cancelled",
                "run the same command again to go on from the last finished stage");
  }
}

void Job::emit(const store::Event& event) {
  add_event(store_, id_, event);
  observer_(event);
}

void Job::note(const std::string& message) {
  Json& notes = products_.report["notes"];
  if (std::find(notes.begin(), notes.end(), message) != notes.end()) return;
  notes.push_back(message);
  emit({.kind = EventKind::Note, .message = message});
}

FileLock Job::take_turn(const Hash& name, const std::string& waiting_for) {
  return FileLock::acquire(store_.lock_path(name.hex), LockMode::Exclusive,
                           [&] { emit({.message = "waiting for " + waiting_for}); });
}

void Job::save() {
  store_.transaction([&] {
    if (!generation_) generation_ = begin_generation(store_, id_, spec_.origin);
    save_progress(store_, *generation_, stages_, products_);
  });
}

void Job::succeed() {
  const Hash identity = hash_bytes(identity_);
  store_.transaction([&] {
    const auto earlier = generation_ ? std::nullopt : find_by_identity(store_, identity);
    if (earlier) {
      generation_ = earlier;
    } else {
      save();
    }
    mark_succeeded(store_, *generation_, identity, spec_.standing);
    if (spec_.label) set_label(store_, *spec_.label, *generation_);
    finish_job(store_, id_, generation_, std::nullopt, stages_);
  });
}

std::optional<store::FinishedStage> Job::reusable(const StageSpec& spec, const Hash& key) const {
  for (store::FinishedStage& earlier : stages_with_key(store_, key)) {
    if ((!spec.still_valid || spec.still_valid(earlier)) && objects_intact(store_, earlier.id))
      return std::move(earlier);
  }
  return std::nullopt;
}

store::FinishedStage Job::execute(const StageSpec& spec, const Hash& key, const std::string& name) {
  const auto machine =
      lock_machine(LockMode::Shared, [&] { emit({.message = "waiting for a benchmark to end"}); });
  const Stopwatch clock;
  const store::StageId id = begin_stage(store_, spec.kind, key);
  stages_.push_back({name, spec.kind, id});
  save();
  emit({.kind = EventKind::Started, .stage = name, .stage_id = id});
  const fs::path log = store_.stage_log(id);
  // Not stored: the log has it all.
  const Tick tick = [&] {
    throw_if_cancelled();
    observer_({EventKind::Progress, name, last_log_line(log), clock.seconds()});
  };
  try {
    store::StageOutput output = spec.work({id, store_.stage_directory(id), log, tick});
    finish_stage(store_, id, output);
    stages_.back().seconds = clock.seconds();
    emit({EventKind::Finished, name, output.result.value("summary", ""), clock.seconds()});
    return {id, std::move(output.result)};
  } catch (const std::exception&) {
    stages_.back().seconds = clock.seconds();
    fs::remove(reserve_);
    emit({EventKind::Failed, name, "", clock.seconds()});
    throw;
  }
}

void Job::absorb(const Json& result) {
  products_.report.update(result.value("report", Json::object()));
  for (const std::string& message : result.value("notes", Strings())) note(message);
}

store::FinishedStage Job::stage(const StageSpec& spec) {
  throw_if_interrupted();
  throw_if_cancelled();
  std::string name = spec.name;
  for (int round = 2; std::ranges::count(stages_, name, &store::StageUse::name) > 0; ++round) {
    name = fmt::format("{}-{}", spec.name, round);
  }
  // CBOR, because JSON text would fold bytes that are not UTF-8 into one character.
  std::string inputs;
  Json::to_cbor(Json::array({PGOLOOP_VERSION, spec.kind, spec.inputs}), inputs);
  const Hash key = hash_bytes(inputs);
  const FileLock turn = take_turn(key, "another job's stage " + name);

  const Stopwatch clock;
  std::optional<store::FinishedStage> finished = reusable(spec, key);
  if (finished) {
    stages_.push_back({name, spec.kind, finished->id, clock.seconds(), true});
    emit({EventKind::Reused, name, finished->result.value("summary", ""), clock.seconds()});
  } else {
    finished = execute(spec, key, name);
  }
  if (spec.identifies_generation) identity_ += fmt::format(" {}", number(finished->id));
  absorb(finished->result);
  return std::move(*finished);
}

}  // namespace pgoloop::driver
