// Where the sampled programs spent their time, as 'record --times' writes it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pgoloop::sampler {

struct TicksAt {
  std::uint64_t address = 0;  // as in the ELF file
  std::uint64_t ticks = 0;

  void fields(auto& field) {
    field("address", address);
    field("ticks", ticks);
  }
};

struct FileTicks {
  std::string path;  // empty for generated code
  std::string build_id;
  std::vector<TicksAt> places;

  void fields(auto& field) {
    field("path", path);
    field("build_id", build_id);
    field("places", places);
  }
};

// Of all the processes that ran one executable.
struct ProgramTimes {
  std::string path;
  double user_seconds = 0;
  double kernel_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;  // of the largest
  std::vector<FileTicks> files;         // where the timer found it in user code

  void fields(auto& field) {
    field("path", path);
    field("user_seconds", user_seconds);
    field("kernel_seconds", kernel_seconds);
    field("peak_memory_bytes", peak_memory_bytes);
    field("files", files);
  }
};

}  // namespace pgoloop::sampler
