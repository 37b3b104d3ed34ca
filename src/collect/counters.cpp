#include "pgoloop/collect/counters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/profile/profile.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::collect {
namespace {

fs::path directory_of(const fs::path& raw_directory, Part part) {
  return raw_directory / (part == Part::Server ? "server" : "command");
}

}  // namespace

std::string counter_pattern(const Toolchain& toolchain, const CounterSettings& settings) {
  // %m: one file for each binary, which its processes add to under a lock. It tells binaries apart
  // by little more than their sizes, so %b adds the build id where the runtime knows it.
  return fmt::format("{}{}%m.profraw", settings.continuous ? "%c" : "",
                     toolchain.runtime_expands_build_id() ? "%b-" : "");
}

Collector counter_collector(const Toolchain& toolchain, const fs::path& raw_directory,
                            const CounterSettings& settings) {
  if (contains(raw_directory.string(), "%")) {
    throw bad_input("the profiling runtime cannot write to a path with '%' in it: " + raw_directory.string(),
                    "keep the store elsewhere with --store");
  }
  for (const Part part : {Part::Server, Part::Command})
    fs::create_directories(directory_of(raw_directory, part));
  const std::string pattern = counter_pattern(toolchain, settings);
  return [=](Part part, ProcessSpec& spec) {
    spec.environment["LLVM_PROFILE_FILE"] = directory_of(raw_directory, part) / pattern;
  };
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
