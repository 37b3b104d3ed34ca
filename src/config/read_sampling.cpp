#include "read_settings.hpp"

namespace pgoloop::config {

void read_sampling(Table table, collect::SamplingSettings& sampling) {
  table.read_choice("collector", sampling.collector, {"auto", "software", "hardware"});
  table.read("rate", sampling.rate, 1.0, 100'000.0);
  table.read("depth", sampling.depth, 2, 1024);
  table.read("event", sampling.event);
  table.read("period", sampling.period, 1000, 1'000'000'000);
  table.read("min_density", sampling.min_density, 0, 1'000'000'000);
  table.read("max_runs", sampling.max_runs, 1, 10'000);
  table.read_duration("max_time", sampling.max_seconds);
  table.read("rounds", sampling.rounds, 1, 8);
  table.read("probes", sampling.probes);
  table.read("nest", sampling.nest);
  table.read("duplicate_contexts", sampling.duplicate_contexts);
  table.read("keep_frame_pointers", sampling.keep_frame_pointers);
  table.read("profgen_options", sampling.profgen_options);
  table.finish();
}

}  // namespace pgoloop::config
