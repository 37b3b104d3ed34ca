#include "pgoloop/collect/counters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "count_snapshot.hpp"
#include "pgoloop/collect/account.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::collect {

fs::path directory_of(const fs::path& raw_directory, Part part) {
  return raw_directory / (part == Part::Server ? "server" : "command");
}

std::string counter_pattern(const Toolchain& toolchain, const CounterSettings& settings) {
  // %m: one file for each binary, which its processes add to under a lock. It tells binaries apart
  // by little more than their sizes, so %b adds the build id where the runtime knows it.
  return fmt::format("{}{}%m.profraw", settings.continuous ? "%c" : "",
                     toolchain.runtime_expands_build_id() ? "%b-" : "");
}

CounterCollector::CounterCollector(const Toolchain& toolchain, fs::path raw_directory,
                                   const CounterSettings& settings, const Workload& workload)
    : raw_directory_(std::move(raw_directory)),
      pattern_(counter_pattern(toolchain, settings)),
      has_server_(!workload.server.empty()),
      is_for_another_account_(account_for(workload.user).has_value()),
      ledger_(toolchain, is_for_another_account_ ? fs::path() : raw_directory_, settings) {
  if (contains(raw_directory_.string(), "%")) {
    throw bad_input("the profiling runtime cannot write to a path with '%' in it: " + raw_directory_.string(),
                    "keep the store elsewhere with --store");
  }
  for (const Part part : {Part::Server, Part::Command})
    fs::create_directories(directory_of(raw_directory_, part));
}

CounterCollector::~CounterCollector() = default;

void CounterCollector::prepare(Part part, ProcessSpec& spec) {
  // A process of the steps so far may have lost its environment, and with it the order to write nothing.
  if (!std::exchange(has_begun_, true)) ledger_.clear();
  spec.environment["LLVM_PROFILE_FILE"] =
      is_for_another_account_ ? directory_of(ledger_.shared_folder(), part).string() + "-" + pattern_
                              : (directory_of(raw_directory_, part) / pattern_).string();
}

void CounterCollector::before_warmup(const ProcessIds& server) {
  const std::vector<fs::path> folders = {directory_of(raw_directory_, Part::Server), ledger_.shared_folder()};
  before_warmup_ = std::make_unique<CountSnapshot>(server, folders);
}

void CounterCollector::after_warmup(const ProcessIds& server) {
  before_warmup_->restore(server);
}

void CounterCollector::finish() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(ledger_.shared_folder())) {
    if (entry.path().extension() != ".profraw" || !fs::is_regular_file(entry.symlink_status())) continue;
    const std::string name = entry.path().filename();
    const Part part = has_server_ && !name.starts_with('c') ? Part::Server : Part::Command;
    fs::copy_file(entry, directory_of(raw_directory_, part) / name);
  }
}

Counts gather_counts(const Toolchain& toolchain, const fs::path& raw_directory,
                     const std::set<std::string>& build_ids) {
  Counts counts;
  for (const Part part : {Part::Server, Part::Command}) {
    const std::set<fs::path> files(fs::directory_iterator(directory_of(raw_directory, part)), {});
    for (const fs::path& raw : files) {
      try {
        const fs::path indexed = profile::admit(toolchain, raw, raw_directory).file;
        const std::string id = profile::build_id_of(indexed);
        if (!build_ids.contains(id)) {
          counts.set_aside.push_back(display_path(raw) +
                                     " comes from a binary that is no output of this build");
          continue;
        }
        counts.binaries.push_back({part, id, indexed});
        fs::remove(raw);
      } catch (const Error& error) {
        if (error.status() != ExitStatus::BadInput) throw;
        counts.set_aside.emplace_back(error.what());
      }
    }
  }
  return counts;
}

bool ran_out_of_value_counters(const fs::path& log) {
  bool found = false;
  for_each_line(log,
                [&](std::string_view line) { found |= contains(line, "Running out of static counters"); });
  return found;
}

}  // namespace pgoloop::collect
