// How well training covered a program, and how well a profile still fits it.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

// A note that casts doubt on a profile has the first of these in it, or starts with the second.
inline constexpr std::string_view thin_samples_mark = "which is thin";
inline constexpr std::string_view poor_training_mark = "the training ";

// How many of one binary's functions any workload ran.
struct Reach {
  fs::path path;
  bool ran = false;
  std::optional<std::size_t> functions;  // known only if it ran
  std::size_t functions_reached = 0;

  void fields(auto& field) {
    field("path", path);
    field("ran", ran);
    field("functions", functions);
    field("functions_reached", functions_reached);
  }
};

// The samples of one workload (docs/sampling.md).
struct SamplingReport {
  std::string workload;
  std::string collector;
  int runs = 0;
  std::uint64_t samples = 0;
  std::uint64_t branches = 0;
  std::uint64_t density = 0;
  bool dense = false;
  std::optional<double> complete_share;
  std::optional<double> complete_share_of_predictable;
  std::map<std::string, std::uint64_t> cuts;

  void fields(auto& field) {
    field("workload", workload);
    field("collector", collector);
    field("runs", runs);
    field("samples", samples);
    field("branches", branches);
    field("density", density);
    field("dense", dense);
    field("complete_share", complete_share);
    field("complete_share_of_predictable", complete_share_of_predictable);
    field("cuts", cuts);
  }
};

enum class StaleCause { Changed, Gone };
inline const Strings& names_of(StaleCause) {
  static const Strings names = {"changed", "gone"};
  return names;
}

struct StaleShare {
  std::string function;
  double share = 0;
  StaleCause cause = StaleCause::Changed;

  void fields(auto& field) {
    field("function", function);
    field("share", share);
    field("cause", cause);
  }
};

// Shares of all the profile's counts.
struct StalenessReport {
  double share = 0;
  double gone_share = 0;
  double salvaged_share = 0;
  std::vector<StaleShare> worst;

  void fields(auto& field) {
    field("share", share);
    field("gone_share", gone_share);
    field("salvaged_share", salvaged_share);
    field("worst", worst);
  }
};

}  // namespace pgoloop
