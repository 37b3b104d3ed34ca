#include "read_settings.hpp"

namespace pgoloop::config {

void read_settings(Table& top, Settings& settings) {
  Table llvm = top.table("llvm");
  Strings options;
  llvm.read("options", options);
  for (const std::string& option : options)
    settings.llvm.push_back(LlvmOption::parse(option, llvm.place("options")));
  llvm.finish();

  Table instrument = top.table("instrument");
  instrument.read("continuous", settings.counters.continuous);
  instrument.read("atomic", settings.counters.atomic);
  instrument.read("value_counters", settings.counters.value_counters, 1, 255);
  instrument.finish();
}

}  // namespace pgoloop::config
