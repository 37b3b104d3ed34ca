// Where a build's programs spend their time (docs/runtime.md).
#pragma once

#include <array>
#include <set>

#include "pgoloop/collect/workload.hpp"

namespace pgoloop::collect {

enum class CodeKind { Own, Allocator, CRuntime, CxxRuntime, OtherLibraries, Loader, Kernel };
const Strings& names_of(CodeKind);
constexpr std::size_t code_kinds = 7;

struct TimeShares {
  std::array<double, code_kinds> shares = {};  // by CodeKind; they add up to 1
  std::uint64_t samples = 0;
  std::string busiest_library;  // of the others; may be empty
  std::uint64_t peak_memory_bytes = 0;
  Strings commands;  // that were measured

  double& operator[](CodeKind kind) { return shares.at(static_cast<std::size_t>(kind)); }
  double operator[](CodeKind kind) const { return shares.at(static_cast<std::size_t>(kind)); }

  void fields(auto& field) {
    for (std::size_t kind = 0; kind < code_kinds; ++kind)
      field(names_of(CodeKind())[kind].c_str(), shares.at(kind));
    field("samples", samples);
    field("busiest_library", busiest_library);
    field("peak_memory_bytes", peak_memory_bytes);
    field("commands", commands);
  }
};

// Adds up workloads. A process counts if its executable was seen in one of the build's outputs.
class TimeMeter {
 public:
  TimeMeter(fs::path pgoloop, std::set<std::string> build_ids)
      : pgoloop_(std::move(pgoloop)), build_ids_(std::move(build_ids)) {}

  // It runs a short workload a few times.
  void measure(const Workload& workload, const WorkloadPlace& place);
  // Bad input if no output ran.
  TimeShares shares() const;

 private:
  fs::path pgoloop_;
  std::set<std::string> build_ids_;
  TimeShares seconds_;
  std::map<std::string, double> seconds_in_library_;
};

}  // namespace pgoloop::collect
