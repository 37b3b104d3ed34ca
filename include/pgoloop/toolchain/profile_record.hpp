// What every kind of profile has in common.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pgoloop/support/text.hpp"

namespace pgoloop {

enum class ProfileKind { FrontEnd, Ir, ContextSensitiveIr, Line, Probe };
inline const Strings& names_of(ProfileKind) {
  static const Strings names = {"frontend", "instr", "cs-instr", "line", "probe"};
  return names;
}

inline bool is_sampled(ProfileKind kind) {
  return kind == ProfileKind::Line || kind == ProfileKind::Probe;
}

// With these profiles, prelink runs the CGSCC inliner once before the counts are attached.
inline bool has_early_inliner(std::optional<ProfileKind> kind) {
  return kind == ProfileKind::Ir || kind == ProfileKind::ContextSensitiveIr;
}

// One function's counts or, in a sample profile, its counts under one chain of callers.
struct FunctionRecord {
  std::string name;     // mangled; "file;name" for a static function in an instrumented profile
  std::string context;  // the callers, outermost first; empty if there are none
  std::uint64_t checksum = 0;
  bool context_sensitive = false;
  std::uint64_t total = 0;
  std::uint64_t maximum = 0;
  // Keyed by counter index, probe id or line offset.
  std::vector<std::pair<std::string, std::uint64_t>> counts;
};

using FunctionVisitor = std::function<void(const FunctionRecord&)>;

}  // namespace pgoloop
