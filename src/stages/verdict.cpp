#include "verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "pgoloop/model/training.hpp"

namespace pgoloop::stages {
namespace {

// A smaller program can be trained by very little.
constexpr std::size_t least_functions = 20;
constexpr double least_share = 0.02;
// Starting and stopping enters a good part of some programs, but runs each function only a few times.
constexpr double share_of_a_start = 0.5;
constexpr std::uint64_t least_counts_for_each_function = 200;
// How many times as much code as in all that ran makes an executable the project's main one.
constexpr std::uint64_t main_program_factor = 5;

std::optional<std::string> barely_entered(const TrainedOutput& output) {
  if (output.functions < least_functions) return std::nullopt;
  const double share = static_cast<double>(output.functions_reached) / static_cast<double>(output.functions);
  const bool did_little = output.counts < least_counts_for_each_function * output.functions;
  if (share >= (did_little ? share_of_a_start : least_share)) return std::nullopt;
  return fmt::format(
      "{}barely entered {}: {} of {} functions, with {} in all. A poor profile is worse than "
      "none, so train on real work; 'pgoloop coverage' shows what was missed",
      poor_training_mark, printable(output.name), output.functions_reached, output.functions,
      counted(output.counts, "count"));
}

// All that ran as one, since a program may be a thin shell around its library.
TrainedOutput all_that_ran(const std::vector<TrainedOutput>& outputs) {
  constexpr std::size_t max_named = 3;
  TrainedOutput all;
  Strings names;
  for (const TrainedOutput& output : outputs) {
    if (output.functions == 0) continue;
    names.push_back(output.name);
    all.counters += output.counters;
    all.functions += output.functions;
    all.functions_reached += output.functions_reached;
    all.counts += output.counts;
  }
  all.name = join_first(names, max_named);
  return all;
}

}  // namespace

Strings doubts_about_training(const std::vector<TrainedOutput>& outputs) {
  const TrainedOutput all = all_that_ran(outputs);
  const auto named = std::ranges::count_if(outputs, &TrainedOutput::is_named);
  Strings doubts;
  if (const auto doubt = barely_entered(all)) doubts.push_back(*doubt);
  for (const TrainedOutput& output : outputs) {
    const auto doubt = named > 1 && output.is_named && doubts.empty() ? barely_entered(output) : std::nullopt;
    if (doubt) doubts.push_back(*doubt);
  }

  const auto largest = std::ranges::max_element(outputs, {}, &TrainedOutput::counters);
  const bool missed_main_program = named == 0 && largest != outputs.end() && largest->is_executable &&
                                   largest->functions == 0 &&
                                   largest->counters > main_program_factor * all.counters;
  if (missed_main_program) {
    doubts.push_back(
        fmt::format("{}ran {}, but not {}, which has far more code; name what must run in "
                    "programs under [[train]]",
                    poor_training_mark, printable(all.name), printable(largest->name)));
  }
  return doubts;
}

}  // namespace pgoloop::stages
