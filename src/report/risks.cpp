#include "pgoloop/report/risks.hpp"

#include <fmt/core.h>

namespace pgoloop::report {
namespace {

constexpr double least_stale_share = 0.01;

void add_risks_of_training(const Report& report, Strings& risks) {
  for (const SamplingReport& samples : report.sampling.value_or(std::vector<SamplingReport>())) {
    if (samples.dense) continue;
    risks.push_back(fmt::format(
        "The samples of workload {} are thin, at a density of {}, so hot code may have been taken for cold.",
        samples.workload, samples.density));
  }
  if (report.staleness && report.staleness->share >= least_stale_share)
    risks.push_back(percent(report.staleness->share) +
                    " of the profile is stale: it no longer fits the code. Train again.");
  for (const std::string& note : report.doubts_about_profile()) {
    if (!report.sampling || !contains(note, thin_samples_mark))
      risks.push_back(static_cast<char>(std::toupper(note.front())) + note.substr(1) + ".");
  }
}

void add_risks_of_build(const Report& report, Strings& risks) {
  if (report.audit && report.audit->status == AuditStatus::Failed) risks.emplace_back("The audit failed.");
  if (report.audit && !report.audit->without_profile.empty())
    risks.push_back(fmt::format("The profile did not reach {} of the links.",
                                counted(report.audit->without_profile.size(), "input")));
  if (report.verify && report.verify->status == reference::VerifyStatus::Failed)
    risks.emplace_back("It differs from the project's own build.");
  if (!report.verify || report.verify->status == reference::VerifyStatus::Skipped)
    risks.emplace_back("It was not verified against the project's own build.");
}

}  // namespace

Strings risks_of(const store::Generation& generation) {
  Strings risks;
  add_risks_of_training(generation.products.report, risks);
  if (generation.products.build_directory) add_risks_of_build(generation.products.report, risks);
  if (generation.origin.source_dirty == true)
    risks.emplace_back("It was built from edits that were not committed.");
  return risks;
}

}  // namespace pgoloop::report
