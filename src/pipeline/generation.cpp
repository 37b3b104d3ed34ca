#include "pgoloop/pipeline/generation.hpp"

#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::pipeline {
namespace {

// Keeps the store's record of the generation up to date with its job.
class GenerationMaker {
 public:
  GenerationMaker(store::Store& store, JobId id, const GenerationJob& spec, const Observer& observer)
      : store_(store), spec_(spec), job_(store, id, observer, [this] { save(); }) {}

  RunResult make(const std::function<void(engine::Job&, store::GenerationProducts&)>& body) {
    remove_dead_trees(store_);
    RunResult result;
    result.error = job_.attempt([&] {
      const FileLock turn = job_.take_turn(spec_.request, "another job with the same command");
      body(job_, products_);
      store_.transaction([&] { succeed(); });
    });
    if (result.error) {
      if (generation_) save();
      finish_job(store_, job_.id(), generation_, result.error, job_.stages());
      remove_dead_trees(store_);
    }
    if (generation_) {
      result.generation = load_generation(store_, *generation_);
      result.generation->stages = job_.stages();
    }
    return result;
  }

 private:
  void save() {
    // An imported generation comes with notes of its own.
    if (!job_.notes().empty()) products_.report.notes = job_.notes();
    store_.transaction([&] {
      if (!generation_) generation_ = begin_generation(store_, job_.id(), spec_.origin);
      save_progress(store_, *generation_, job_.stages(), products_);
    });
  }

  void succeed() {
    const Hash identity = hash_bytes(spec_.origin.recipe + exact_text(job_.lineage()));
    const std::optional<GenerationId> earlier =
        generation_ ? std::nullopt : find_by_identity(store_, identity);
    if (earlier) {
      generation_ = earlier;
    } else {
      save();
    }
    mark_succeeded(store_, *generation_, identity, spec_.options.standing);
    if (spec_.options.label) set_label(store_, *spec_.options.label, *generation_);
    finish_job(store_, job_.id(), generation_, std::nullopt, job_.stages());
  }

  store::Store& store_;
  const GenerationJob& spec_;
  engine::Job job_;
  // It is begun only when a stage has to run, so that a job that reuses them all can give an earlier one.
  std::optional<GenerationId> generation_;
  store::GenerationProducts products_;
};

}  // namespace

RunResult make_generation(const Workspace& workspace, const GenerationJob& spec, const Observer& observer,
                          const std::function<void(engine::Job&, store::GenerationProducts&)>& body) {
  store::Store store(workspace.store, store::Purpose::Create);
  defer_interrupts();
  const FileLock in_use =
      store.lock(LockMode::Shared, [&] { observer({.message = "waiting for 'pgoloop gc'"}); });
  if (spec.options.claimed) return GenerationMaker(store, *spec.options.claimed, spec, observer).make(body);
  const store::RunningJob running = start_job(store, spec.kind, workspace.project);
  return GenerationMaker(store, running.id, spec, observer).make(body);
}

store::ToolchainRecord record_of(const Toolchain& toolchain) {
  return {toolchain.clang, toolchain.version, toolchain.identity};
}

}  // namespace pgoloop::pipeline
