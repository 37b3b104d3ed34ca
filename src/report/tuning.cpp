#include "pgoloop/report/tuning.hpp"

#include <fmt/core.h>

#include "pgoloop/report/comparison.hpp"

namespace pgoloop::report {

std::string tuning_text(const TuningReport& tuning) {
  std::vector<Strings> rows = {
      {"CANDIDATE", "OUTCOME", "OVER INSTR", "ITS LAST STEP", "CODE", "MEMORY", "GEN", ""}};
  for (const TrialReport& trial : tuning.candidates) {
    if (trial.outcome == TrialOutcome::Unlikely) continue;
    const std::string memory = trial.peak_memory_bytes ? format_bytes(*trial.peak_memory_bytes) : "-";
    const std::string estimate = trial.estimate ? fmt::format("{:.3f}x", *trial.estimate) : "-";
    const std::string code = trial.code_bytes ? format_bytes(*trial.code_bytes) : "-";
    const std::string generation = trial.generation ? std::to_string(number(*trial.generation)) : "-";
    const std::string why = trial.why.substr(0, trial.why.find('\n'));
    rows.push_back({trial.name, name_of(trial.outcome), estimate, ratio_text(trial.speed), code, memory,
                    generation, why});
  }
  std::string verdict = "Nothing was clearly faster than instr.";
  if (tuning.winner != "instr")
    verdict = fmt::format("Measured afresh, {} is faster than instr: {}.", tuning.winner,
                          ratio_text(tuning.confirmation));
  for (const std::string& advice : tuning.advice) verdict += "\n" + advice;
  return fmt::format("{}{}\nTo use it: pgoloop run --recipe {}\n", format_table(rows), verdict,
                     shell_quote(display_path(tuning.recipe_file)));
}

}  // namespace pgoloop::report
