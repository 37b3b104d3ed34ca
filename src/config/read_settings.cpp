#include "read_settings.hpp"

namespace pgoloop::config {

void read_settings(Table& top, Settings& settings) {
  top.read("record_inlines", settings.record_inlines);

  std::string lto = lto_names.at(static_cast<std::size_t>(settings.lto));
  top.read_choice("lto", lto, lto_names);
  settings.lto = static_cast<Lto>(index_of(lto, lto_names, "kind of LTO"));
  Table llvm = top.table("llvm");
  Strings options;
  llvm.read("options", options);
  for (const std::string& option : options)
    settings.llvm.push_back(LlvmOption::parse(option, llvm.place("options")));
  llvm.finish();

  Table inlining = top.table("inlining");
  inlining.read("cost_benefit", settings.inlining.cost_benefit);
  inlining.read("savings_multiplier", settings.inlining.savings_multiplier, 1, 1'000'000);
  inlining.read("loader", settings.inlining.loader);
  inlining.read("static_thresholds", settings.inlining.static_thresholds);
  inlining.finish();

  Table check = top.table("check");
  check.read("max_stale", settings.max_stale, 0.0, 1.0);
  check.read("baseline", settings.gate.baseline);
  check.read("max_slowdown", settings.gate.max_slowdown, 0.0, 0.99);
  check.read("max_size_growth", settings.gate.max_size_growth, 0.0, 0.99);
  check.read("min_overlap", settings.gate.min_overlap, 0.0, 1.0);
  check.read("min_density", settings.gate.min_density, 0.0, 1e12);
  check.finish();

  Table layout = top.table("layout");
  layout.read("split_functions", settings.split_functions);
  layout.read_choice("function_order", settings.function_order, {"cdsort", "hfsort", "none"});
  layout.finish();

  Table bolt = top.table("bolt");
  bolt.read("enabled", settings.bolt.enabled);
  bolt.read_choice("profile", settings.bolt.profile, {"instrument", "samples"});
  bolt.read("options", settings.bolt.options);
  bolt.finish();
  top.read("strip", settings.strip);

  Table audit = top.table("audit");
  Strings allowed;
  audit.read("allow", allowed);
  for (const std::string& name : allowed)
    settings.allowed_mismatches.push_back(LlvmOption::parse(name, audit.place("allow")).name);
  audit.finish();

  Table instrument = top.table("instrument");
  instrument.read("continuous", settings.counters.continuous);
  instrument.read("atomic", settings.counters.atomic);
  instrument.read("value_counters", settings.counters.value_counters, 1, 255);
  instrument.finish();

  read_sampling(top.table("sampling"), settings.sampling);
}

}  // namespace pgoloop::config
