#include <fmt/core.h>

#include "bench_side.hpp"
#include "pgoloop/buildsys/install.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/store/speeds.hpp"
#include "pgoloop/support/access_watch.hpp"
#include "pgoloop/workflows/comparison.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::workflows {
namespace {

std::optional<std::array<double, 2>> interval_of(const compare::Speed& speed) {
  if (!speed.interval) return std::nullopt;
  return std::array{speed.interval->low, speed.interval->high};
}

SpeedReport report_on(const compare::Measurement& measured, const compare::BenchSettings& settings,
                      bool used_build) {
  const compare::Speed& speed = measured.speed;
  SpeedReport report{.verdict = speed.verdict,
                     .ratio = speed.ratio,
                     .pairs = speed.pairs,
                     .ran_out = speed.ran_out,
                     .metric = settings.metric,
                     .command = settings.workload.command,
                     .a_median = speed.a_median,
                     .b_median = speed.b_median,
                     .used_build = used_build};
  report.interval = interval_of(speed);
  for (std::size_t i = 0; i < measured.figures.size(); ++i) {
    const compare::Speed& figure = measured.figures[i];
    report.figures.push_back({.name = settings.figures[i].name,
                              .higher_is_better = settings.figures[i].higher_is_better,
                              .verdict = figure.verdict,
                              .ratio = figure.ratio,
                              .interval = interval_of(figure),
                              .a_median = figure.a_median,
                              .b_median = figure.b_median});
  }
  return report;
}

}  // namespace

Comparer::Comparer(Workspace workspace, const config::Overrides& overrides, Observer observer)
    : workspace_(std::move(workspace)),
      overrides_(overrides),
      config_(config::load_config(workspace_.project, overrides)),
      toolchain_(find_toolchain(config_.plan.clang)),
      observer_(std::move(observer)) {
  check_bench(config_.bench);
}

store::Store& Comparer::store() {
  if (!store_) {
    store_.emplace(workspace_.store, store::Purpose::Read);
    in_use_ = store_->lock(LockMode::Shared);
  }
  return *store_;
}

Subject Comparer::subject_of(store::Generation generation) {
  Subject subject{.name = fmt::format("generation {}", number(generation.id))};
  if (const auto& stored = generation.products.profile)
    subject.profile = {store().checked_object(stored->hash), stored->kind};
  subject.generation = std::move(generation);
  return subject;
}

Subject Comparer::generation(const std::string& name) {
  return subject_of(load_generation(store(), name));
}

Subject Comparer::generation(GenerationId id) {
  return subject_of(load_generation(store(), id));
}

Subject Comparer::file_or_generation(const std::string& name) {
  const FileOrGeneration source = workflows::file_or_generation(workspace_, name, "profile file");
  // It is looked up again under the store's lock, which keeps gc from removing it.
  if (std::holds_alternative<store::Generation>(source)) return generation(name);
  const fs::path scratch = scratch_.path() / hash_bytes(name).hex;
  fs::create_directory(scratch);
  return {.name = name, .profile = open_profile(workspace_, source, toolchain_, scratch)};
}

bool Comparer::names_reference(const std::string& name) {
  return name == "reference" && !fs::is_regular_file(name) && !find_generation(store(), name);
}

std::pair<Subject, Subject> Comparer::pair_named(const std::string& a, const std::string& b,
                                                 const std::function<Subject(const std::string&)>& find) {
  if (names_reference(a)) {
    const Subject other = find(b);
    return {reference_of(other), other};
  }
  const Subject first = find(a);
  return {first, names_reference(b) ? reference_of(first) : find(b)};
}

Subject Comparer::reference_of(const Subject& other) {
  if (!other.generation || !other.report().reference) {
    throw bad_input(
        other.name + " has no reference build",
        "name a generation that 'pgoloop run' made with verify on, as in 'pgoloop compare reference latest'");
  }
  const ReferenceReport& reference = *other.report().reference;
  store::Generation generation = *other.generation;
  generation.products = {.build_stage = reference.stage,
                         .build_directory = store().root() / reference.directory,
                         .report = {.outputs = reference.outputs}};
  return {.name = "the reference", .generation = generation, .is_reference = true};
}

SpeedReport Comparer::speed(const Subject& a, const Subject& b, const Judge& worth_going_on) {
  using store::EventKind;
  const collect::Workload& workload = config_.bench.workload;
  if (const auto warning = buildsys::unconfined_install_warning(); warning && workload.install)
    observer_({.kind = EventKind::Note, .message = *warning});
  const Build common = build_of(a);
  const BenchContext context{workspace_, config_, toolchain_, store()};
  const BenchSide first(context, a, common);
  const BenchSide second(context, b, common);
  const auto progress = [&](const compare::Speed& speed) {
    return fmt::format("{} against {}: {:.3f}x after {}", b.name, a.name, speed.ratio,
                       counted(speed.pairs, "pair"));
  };
  const auto on_wait = [&] {
    observer_(
        {.message = "waiting for pgoloop's other work to end, so that it does not disturb the benchmark"});
  };
  // A script may find the build by itself, so the first pair is watched for reads of it.
  bool used_build =
      workload.programs.empty() && contains(workload.command + workload.server, "PGOLOOP_BUILD");
  std::optional<AccessWatch> watch;
  if (!used_build) watch.emplace(second.folders());
  double seconds = 0;
  const auto on_pair = [&](const compare::Speed& so_far, double elapsed) {
    if (watch) {
      used_build = second.was_used(watch->finish());
      watch.reset();
    }
    seconds = elapsed;
    observer_({EventKind::Progress, "bench", progress(so_far), seconds});
    return !worth_going_on || worth_going_on(so_far);
  };
  observer_({EventKind::Started, "bench"});
  const compare::Measurement measured =
      measure(config_.bench, first.contender(), second.contender(), {on_wait, on_pair});
  observer_({EventKind::Finished, "bench", progress(measured.speed), seconds});
  SpeedReport speed = report_on(measured, config_.bench, used_build);
  if (b.is_trial) return speed;
  speed.bench_hash = identity_of_bench();
  if (store().is_read_only()) return speed;
  if (a.is_reference) {
    save_speed_over_reference(store(), b.generation->id, speed);
  } else if (b.is_reference) {
    save_speed_over_reference(store(), a.generation->id, reversed(speed));
  } else {
    add_speed(store(), a.generation->id, b.generation->id, speed);
  }
  return speed;
}

Hash Comparer::identity_of_bench() const {
  const compare::BenchSettings& bench = config_.bench;
  const collect::Workload& workload = bench.workload;
  engine::Key key = key_of(bench);
  std::vector<fs::path> files = declared_inputs(workload, workspace_.project);
  for (const std::string& command : {workload.setup, workload.server, workload.warmup, workload.command}) {
    for (const std::string& word : shim::split_command_line(command)) {
      files.emplace_back(word);
      // As in --input=FILE and <FILE.
      if (const std::size_t sign = word.find_first_of("=<"); sign != std::string::npos)
        files.emplace_back(word.substr(sign + 1));
    }
  }
  Strings versions;
  for (const fs::path& file : files) {
    std::error_code no_file;
    if (fs::is_regular_file(workspace_.project / file, no_file))
      versions.push_back(identity_of_file(workspace_.project / file).hex);
  }
  key("files", versions);
  return key.hash();
}

engine::Key key_of(compare::BenchSettings bench) {
  engine::Key key;
  key("workload", config::values_of(bench.workload));
  key("figure",
      Strings{bench.metric, bench.pattern, bench.figures.empty() ? "" : bench.figures.front().pattern});
  key("higher is better",
      bench.figures.empty() ? bench.higher_is_better : bench.figures.front().higher_is_better);
  return key;
}

void require_use_of_build(const SpeedReport& speed) {
  if (speed.used_build) return;
  throw bad_input("the benchmark ran nothing from the build under test: " + speed.command,
                  R"(run the programs from "$PGOLOOP_BUILD", in single quotes on a command line)");
}

double code_growth(const Report& before, const Report& after) {
  return static_cast<double>(after.code_bytes()) / std::max(static_cast<double>(before.code_bytes()), 1.0) -
         1;
}

profile::Profile flat_profile(const store::Store& store, const Subject& subject) {
  const std::optional<Hash>& flat = subject.report().flat_profile;
  return flat ? profile::Profile{store.checked_object(*flat), subject.profile->kind} : *subject.profile;
}

}  // namespace pgoloop::workflows
