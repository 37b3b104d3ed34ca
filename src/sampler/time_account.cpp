#include "time_account.hpp"

#include <algorithm>

namespace pgoloop::sampler {

void TimeAccount::start(pid_t thread) {
  count_times(thread);
  std::error_code gone;
  threads_[thread] = {&programs_[fs::read_symlink(proc_path(thread, "exe"), gone)], mode_times_of(thread)};
}

void TimeAccount::count_tick(pid_t thread, const Burst& burst) {
  if (!burst.in_system_call && burst.start != outside) ++threads_.at(thread).program->ticks[burst.start];
}

void TimeAccount::count_times(pid_t thread) {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return;
  auto& [program, counted] = found->second;
  const ModeTimes now = mode_times_of(thread);
  program->times.user_seconds += std::max(0.0, now.user_seconds - counted.user_seconds);
  program->times.kernel_seconds += std::max(0.0, now.kernel_seconds - counted.kernel_seconds);
  counted = now;
}

void TimeAccount::end(pid_t thread, std::uint64_t peak_memory_bytes) {
  const auto ended = threads_.extract(thread);
  if (!ended) return;
  Program& program = *ended.mapped().program;
  program.peak_memory_bytes = std::max(program.peak_memory_bytes, peak_memory_bytes);
}

std::vector<ProgramTimes> TimeAccount::finish(const Binaries& binaries) {
  while (!threads_.empty()) {
    const pid_t thread = threads_.begin()->first;
    count_times(thread);
    end(thread, peak_memory_of(thread));
  }
  std::vector<ProgramTimes> all;
  for (const auto& [path, program] : programs_) {
    std::map<const Binary*, FileTicks> files;
    for (const auto& [address, ticks] : program.ticks) {
      const Binary* binary = binaries.holding(address);
      if (binary != nullptr) files.try_emplace(binary, FileTicks{binary->path, binary->build_id});
      files[binary].places.push_back({address - (binary != nullptr ? binary->base : 0), ticks});
    }
    all.push_back(
        {path, program.times.user_seconds, program.times.kernel_seconds, program.peak_memory_bytes});
    for (auto& [binary, file] : files) all.back().files.push_back(std::move(file));
  }
  return all;
}

}  // namespace pgoloop::sampler
