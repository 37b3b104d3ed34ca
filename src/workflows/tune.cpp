// Gives the search real builds and real measurements.
#include "pgoloop/workflows/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench_side.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/store/speeds.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "pgoloop/workflows/comparison.hpp"
#include "pgoloop/workflows/naming.hpp"
#include "pgoloop/workflows/planning.hpp"

namespace pgoloop::workflows {
namespace {

constexpr const char* recipe_mark = "# Written by 'pgoloop tune'";
// However slow the benchmark is, fewer give no interval.
constexpr std::size_t least_pairs = 9;

void check_request(const TuneRequest& request) {
  Strings names;
  for (const Step& step : all_steps()) names.push_back(step.name);
  for (const std::string& name : request.rules.steps) {
    if (all_steps()[index_of(name, names, "step")].is_runtime && !request.rules.allows_runtime)
      throw bad_input("the step " + name + " changes what is shipped", "add --allow runtime");
  }
  const double min_gain = request.rules.min_gain;
  if (!(min_gain >= 0 && min_gain < 1))
    throw bad_input(fmt::format("--min-gain: {} is not a share", min_gain), "write 0.02 for 2%");
  if (request.label) store::check_label_name(*request.label);
  require_output_file(request.recipe_file);
  const std::string old = read_head(request.recipe_file, 100);
  if (request.recipe_file.extension() != ".toml" || !(old.empty() || old.starts_with(recipe_mark))) {
    throw bad_input("will not write the winning recipe to " + request.recipe_file.string(),
                    "name a .toml file that is new, or that tune wrote");
  }
}

class RealLaboratory : public Laboratory {
 public:
  RealLaboratory(const Workspace& workspace, const TuneRequest& request, const Observer& observer)
      : workspace_(workspace),
        request_(request),
        observer_(observer),
        comparer_(workspace, request.overrides, observer) {
    if (comparer_.config().bench.workload.command.empty())
      throw bad_input("tuning needs a benchmark", "set command under [bench], or give --bench");
  }

  // The candidate takes the place of the recipe, so pgoloop.toml overrides it as it will the winner's file.
  RunResult run_aside(const Candidate& candidate, const std::optional<Trial>& trained) {
    config::Config config = config::load_recipe(candidate.recipe, workspace_.project);
    candidate.apply_steps(config.plan);
    config.plan.recipe.name = candidate.name();
    config.plan.recipe.source = candidate.name();
    config::apply_project_file(config, workspace_.project);
    config::apply_overrides(config, request_.overrides);
    // The record costs time, and changes no code.
    config.plan.record_inlines = false;
    pipeline::RunSpec spec{.workspace = workspace_,
                           .config = config,
                           .toolchain = find_toolchain(config.plan.clang),
                           .job = {.standing = store::Standing::Aside}};
    if (trained) reuse_training(*trained, spec);
    return pipeline::run(spec, observer_);
  }

  // From its recipe file, so that the result has the settings that `run --recipe` will give.
  RunResult run_winner(const SearchResult& result) {
    write_recipe(result.winner);
    config::Overrides overrides = request_.overrides;
    overrides.recipe = request_.recipe_file;
    pipeline::RunSpec spec = plan_from_project(workspace_, overrides);
    reuse_training(result.trial, spec);
    spec.job.label = request_.label;
    return pipeline::run(spec, observer_);
  }

  Trial trial_of(const RunResult& result) {
    // Loaded again for the time that its stages took when they ran, since this job may have reused them.
    const store::Generation generation = load_generation(comparer_.store(), result.generation->id);
    return {.generation = generation.id,
            .code_bytes = generation.products.report.code_bytes(),
            .build_seconds = std::ranges::max(generation.stages, {}, &store::StageUse::seconds).seconds};
  }

  // Runs one pair, so that a broken benchmark is reported now, and is not held against every candidate.
  void try_benchmark(const Trial& trial) {
    const Subject subject = comparer_.generation(trial.generation);
    const auto one_pair = [&] {
      return comparer_.speed(subject, subject, [](const compare::Speed&) { return false; });
    };
    require_use_of_build(one_pair());
    if (request_.confirm_command) require_use_of_build(with_other_workload(one_pair));
  }

  ProgramFacts facts_of(const Trial& trial) {
    const Subject subject = comparer_.generation(trial.generation);
    const Build built = build_of(subject);
    ProgramFacts facts{.time = time_of(trial), .code_bytes = trial.code_bytes};
    for (const Reach& reach : subject.report().reach.value_or(std::vector<Reach>())) {
      const auto output = std::ranges::find(built.binaries, reach.path, &Binary::path);
      facts.runs_shared_libraries |= reach.functions_reached > 0 && output != built.binaries.end() &&
                                     output->kind == BinaryKind::SharedLibrary;
    }
    for (const Step& step : all_steps()) {
      if (!step.is_runtime) continue;
      Plan plan;
      step.change(plan);
      try {
        stages::check_runtime(plan, comparer_.toolchain());
        stages::require_safe_runtime(plan.runtime, built);
      } catch (const Error& error) {
        if (error.status() >= ExitStatus::Interrupted) throw;
        facts.obstacles[step.name] = error.what();
      }
    }
    return facts;
  }

  Trial build(const Candidate& candidate, const std::optional<Trial>& trained) override {
    const RunResult result = run_aside(candidate, trained);
    if (result.error) throw Error(*result.error);
    return trial_of(result);
  }

  std::optional<SpeedReport> earlier_look(const Trial& a, const Trial& b) override {
    std::optional<SpeedReport> speed = last_speed(comparer_.store(), a.generation, b.generation);
    if (speed && speed->bench_hash == comparer_.identity_of_bench()) return speed;
    return std::nullopt;
  }

  SpeedReport measure(const Trial& a, const Trial& b, double seconds, const Judge& worth_going_on) override {
    comparer_.config().bench.budget_seconds = seconds;
    comparer_.config().bench.min_pairs = least_pairs;
    return comparer_.speed(comparer_.generation(a.generation), comparer_.generation(b.generation),
                           worth_going_on);
  }

  SpeedReport confirm(const Trial& a, const Trial& b, double seconds) override {
    comparer_.config().bench.deciding_ratio = 1 + request_.rules.min_gain;
    return with_other_workload([&] { return measure(a, b, seconds, {}); });
  }

  std::optional<std::uint64_t> peak_memory_bytes(const Trial& trial) override {
    const std::optional<collect::TimeShares> time = time_of(trial);
    return time ? std::optional(time->peak_memory_bytes) : std::nullopt;
  }

  double seconds_spent() const override { return clock_.seconds(); }

  void announce(const Candidate& candidate) override {
    observer_(
        {.message = fmt::format("trying {} after {}", candidate.name(), format_seconds(clock_.seconds()))});
  }

 private:
  SpeedReport with_other_workload(const std::function<SpeedReport()>& measurement) {
    std::string& command = comparer_.config().bench.workload.command;
    const std::string tuned_on = std::exchange(command, request_.confirm_command.value_or(command));
    SpeedReport speed = measurement();
    command = tuned_on;
    return speed;
  }

  // The search can do without it, as it must where the sampler cannot run.
  std::optional<collect::TimeShares> time_of(const Trial& trial) {
    if (!can_sample_) return std::nullopt;
    try {
      return comparer_.time_shares(comparer_.generation(trial.generation));
    } catch (const Error& error) {
      if (error.status() >= ExitStatus::Interrupted) throw;
      observer_({.message = std::string("it is not known where the time goes, since ") + error.what()});
      can_sample_ = false;
      return std::nullopt;
    }
  }

  void reuse_training(const Trial& trained, pipeline::RunSpec& spec) {
    const store::Generation generation = load_generation(comparer_.store(), trained.generation);
    // Such counts, which `instr` takes too for coroutines, fit only the inlining that they were counted
    // under.
    if (generation.products.profile->kind == ProfileKind::ContextSensitiveIr) return;
    take_profile_of(generation, spec);
    spec.inherits_training = true;
  }

  void write_recipe(const Candidate& winner) {
    const Plan base = config::load_recipe(winner.recipe, workspace_.project).plan;
    Plan changed = base;
    winner.apply_steps(changed);
    const fs::path file = workspace_.project / request_.recipe_file;
    replace_file(file, fmt::format("{}.\ndescription = \"{}\"\nextends = \"{}\"\n{}", recipe_mark,
                                   winner.name(), winner.recipe, config::recipe_lines(base, changed)));
    engine::record_own_file(comparer_.store(), workspace_.project, file);
  }

  const Workspace& workspace_;
  const TuneRequest& request_;
  const Observer& observer_;
  Comparer comparer_;
  Stopwatch clock_;
  bool can_sample_ = true;
};

}  // namespace

Tuned tune(const Workspace& workspace, const TuneRequest& request, const Observer& observer) {
  check_request(request);
  RealLaboratory laboratory(workspace, request, observer);
  const RunResult first = laboratory.run_aside({}, std::nullopt);
  if (first.error) return {first, std::nullopt};
  const Trial start = laboratory.trial_of(first);
  laboratory.try_benchmark(start);

  SearchResult result = search(laboratory, start, laboratory.facts_of(start), request.rules);
  result.report.recipe_file = workspace.project / request.recipe_file;
  return {laboratory.run_winner(result), result.report};
}

}  // namespace pgoloop::workflows
