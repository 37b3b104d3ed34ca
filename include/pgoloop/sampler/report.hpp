#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pgoloop/profile/density.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop::sampler {

struct Place {
  std::string binary;         // empty for generated code
  std::uint64_t address = 0;  // as in the ELF file, so that llvm-symbolizer takes it
  std::uint64_t count = 0;
};

// The bursts that one cause cut short.
struct Cuts {
  std::uint64_t bursts = 0;
  std::map<std::string, std::uint64_t> mnemonics;
  std::vector<Place> top_places;
};

struct SampledBinary {
  std::string path;
  std::string build_id;
  std::uint64_t branches = 0;  // that land in it
};

struct Report {
  std::uint64_t bursts = 0;
  std::uint64_t branches = 0;
  std::uint64_t complete = 0;
  // Bursts that reached a system call or a clock read, whose result no look-ahead can know.
  std::uint64_t unknowable = 0;
  std::map<std::string, Cuts> cuts;
  // Ticks of the timer in code that no burst covers.
  std::uint64_t uncovered = 0;
  std::vector<Place> top_uncovered;
  std::vector<SampledBinary> binaries;
  // Of the busiest file that is not the system's runtime.
  std::string main_binary;
  profile::Density density;
  // Bursts for which a thread was stopped from outside, perhaps in a system call; and why, if all were.
  std::uint64_t interrupted = 0;
  std::optional<std::string> clock_obstacle;
  double cpu_seconds = 0;
  double held_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;
};

Document describe(const Report& report);
std::string summarize(const Report& report);

}  // namespace pgoloop::sampler
