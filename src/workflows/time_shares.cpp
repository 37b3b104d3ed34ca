#include "bench_side.hpp"
#include "pgoloop/collect/samples.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/stages/programs.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::workflows {
namespace {

std::vector<collect::Workload> workloads_to_measure(const config::Config& config, const Subject& subject) {
  if (!config.bench.workload.command.empty()) return {config.bench.workload};
  if (!config.plan.workloads.empty()) return config.plan.workloads;
  std::vector<collect::Workload> recorded = config::plan_of(*subject.generation).value_or(Plan()).workloads;
  if (recorded.empty())
    throw bad_input("there is no workload to measure", "give --bench, or set command under [bench]");
  return recorded;
}

}  // namespace

collect::TimeShares Comparer::time_shares(const Subject& subject) {
  const Build build = build_of(subject);
  const std::vector<collect::Workload> workloads = workloads_to_measure(config_, subject);
  std::set<std::string> build_ids;
  for (const collect::Workload& workload : workloads) {
    for (const Binary& output : stages::Programs(workload.programs, build).counted_part_of(build).binaries)
      build_ids.insert(output.build_id);
  }
  collect::TimeMeter meter(collect::software_sampler(own_program()).pgoloop, build_ids);
  const auto machine = lock_machine(LockMode::Shared, {});
  const Stopwatch clock;
  observer_({store::EventKind::Started, "time"});
  for (const collect::Workload& workload : workloads) {
    config::Config config = config_;
    config.bench = {.workload = workload, .metric = "time"};
    const BenchSide side({workspace_, config, toolchain_, store()}, subject, build);
    collect::WorkloadPlace place = side.contender().place;
    place.keeps_log = false;
    meter.measure(workload, place);
  }
  collect::TimeShares shares = meter.shares();
  observer_({store::EventKind::Finished, "time", counted(shares.samples, "sample"), clock.seconds()});
  if (!store().is_read_only()) save_time_shares(store(), subject.generation->id, shares);
  return shares;
}

}  // namespace pgoloop::workflows
