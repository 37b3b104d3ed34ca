// Collects the counts that instrumented binaries write.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "pgoloop/collect/count_ledger.hpp"
#include "pgoloop/collect/workload.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::collect {

// The file name for LLVM_PROFILE_FILE.
std::string counter_pattern(const Toolchain& toolchain, const CounterSettings& settings);

class CountSnapshot;

class CounterCollector : public Collector {
 public:
  // `raw_directory` must be new, so that nothing older is ever read.
  CounterCollector(const Toolchain& toolchain, fs::path raw_directory, const CounterSettings& settings,
                   const Workload& workload);
  ~CounterCollector() override;

  void prepare(Part part, ProcessSpec& spec) override;
  void before_warmup(const ProcessIds& server) override;
  void after_warmup(const ProcessIds& server) override;
  // Once the workload has ended: brings the files of the processes that had to write elsewhere into
  // `raw_directory`.
  void finish() const;

  const CountLedger& ledger() const { return ledger_; }

 private:
  fs::path raw_directory_;
  std::string pattern_;
  bool has_server_;
  bool is_for_another_account_;  // which cannot write to the store
  bool has_begun_ = false;
  CountLedger ledger_;
  std::unique_ptr<CountSnapshot> before_warmup_;
};

// Where in a folder of raw files those of one part are.
fs::path directory_of(const fs::path& raw_directory, Part part);

struct BinaryCounts {
  Part part = Part::Command;
  std::string build_id;
  fs::path profile;  // indexed
};

struct Counts {
  std::vector<BinaryCounts> binaries;
  // Raw files that were left out, each with the reason. They stay in `raw_directory`.
  Strings set_aside;
};

// Takes only the counts of binaries with these build ids.
Counts gather_counts(const Toolchain& toolchain, const fs::path& raw_directory,
                     const std::set<std::string>& build_ids);

bool ran_out_of_value_counters(const fs::path& log);

}  // namespace pgoloop::collect
