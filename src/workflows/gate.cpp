#include "pgoloop/workflows/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "pgoloop/workflows/coverage.hpp"

namespace pgoloop::workflows {
namespace {

Check judged(const char* name, double limit, double value, bool passed, const std::string& message) {
  const CheckStatus status = passed ? CheckStatus::Passed : CheckStatus::Failed;
  return {.name = name, .status = status, .value = value, .limit = limit, .message = message};
}

Check skipped(const char* name, double limit, const std::string& why) {
  return {.name = name, .status = CheckStatus::Skipped, .limit = limit, .message = why};
}

Check check_slowdown(double limit, const SpeedReport& speed) {
  require_use_of_build(speed);
  const double slowdown = 1 / speed.ratio - 1;
  if (!speed.interval) {
    return judged("max_slowdown", limit, slowdown, false,
                  "too few runs fit in the benchmark's budget to tell its speed");
  }
  for (const FigureReport& figure : speed.figures) {
    const double loss = 1 / figure.ratio - 1;
    if (figure.verdict != compare::Verdict::Slower || loss <= limit) continue;
    return judged(
        "max_slowdown", limit, loss, false,
        fmt::format("its {} is {} worse; the limit is {}", figure.name, percent(loss), percent(limit)));
  }
  const bool is_slower = speed.verdict == compare::Verdict::Slower;
  const bool passed = !is_slower || slowdown <= limit;
  const double worst = 1 / speed.low() - 1;
  std::string message = is_slower ? "it is " + percent(slowdown) + " slower" : "it is not measurably slower";
  if (passed && worst > limit) message += ", but the noise could hide up to " + percent(worst);
  return judged("max_slowdown", limit, slowdown, passed, message + "; the limit is " + percent(limit));
}

Check check_growth(double limit, double growth) {
  return judged(
      "max_size_growth", limit, growth, growth <= limit,
      fmt::format("its code size changed by {:+.1f}%; the limit is {}", 100 * growth, percent(limit)));
}

Check check_overlap(double limit, const std::optional<ProfileChanges>& profile) {
  if (!profile) return skipped("min_overlap", limit, "one of the two has no profile");
  return judged("min_overlap", limit, profile->overlap, profile->overlap >= limit,
                "the profiles overlap by " + percent(profile->overlap) + "; the least is " + percent(limit));
}

Check check_staleness(double limit, const Report& report) {
  // A profile that the run itself trained was not measured, since it fits.
  const double share = report.staleness ? report.staleness->share : 0;
  return judged("max_stale", limit, share, share <= limit,
                percent(share) + " of its profile is stale; the limit is " + percent(limit));
}

std::uint64_t density_of(const store::Store& store, const Subject& subject) {
  // The recordings' own figures are better, since weights inflate the profile's.
  const auto& workloads = subject.report().sampling;
  if (workloads && !workloads->empty())
    return std::ranges::min(*workloads, {}, &SamplingReport::density).density;
  return profile::density_of(flat_profile(store, subject));
}

Check check_density(double limit, const store::Store& store, const Subject& subject) {
  if (!subject.profile || !is_sampled(subject.profile->kind))
    return skipped("min_density", limit, "it has no sample profile");
  const auto density = static_cast<double>(density_of(store, subject));
  return judged("min_density", limit, density, density >= limit,
                fmt::format("its samples have density {:.0f}; the least is {:.0f}", density, limit));
}

Check check_untrained(double limit, const std::string& against, Comparer& comparer, const Subject& subject) {
  if (!subject.profile) return skipped("max_untrained", limit, "it has no profile");
  const coverage::Gaps gaps =
      coverage_of(comparer.workspace(), comparer.store(), *subject.generation, {.against = against})
          .against->gaps;
  const bool passed = gaps.untrained <= limit;
  const std::string worst = passed ? "" : ", most of all " + short_name(gaps.gaps.front().function);
  constexpr double least_told = 0.01;
  const double unjudged = gaps.unknown + gaps.ambiguous;
  const std::string rest =
      unjudged < least_told ? "" : fmt::format("; {} cannot be matched to this build", percent(unjudged));
  return judged("max_untrained", limit, gaps.untrained, passed,
                fmt::format("{} of the work in {} is in code that its training missed{}; the limit is {}{}",
                            percent(gaps.untrained), against, worst, percent(limit), rest));
}

std::vector<Check> checks_against(const config::CheckSettings& limits, const Comparison& comparison) {
  std::vector<Check> checks;
  if (limits.max_slowdown) checks.push_back(check_slowdown(*limits.max_slowdown, *comparison.speed));
  if (limits.max_size_growth)
    checks.push_back(check_growth(*limits.max_size_growth, comparison.size->growth));
  if (limits.min_overlap) checks.push_back(check_overlap(*limits.min_overlap, comparison.profile));
  return checks;
}

std::vector<Check> checks_without_baseline(const config::CheckSettings& limits, const std::string& label) {
  const std::string why = "no generation has the label " + label + " yet";
  std::vector<Check> checks;
  if (limits.max_slowdown) checks.push_back(skipped("max_slowdown", *limits.max_slowdown, why));
  if (limits.max_size_growth) checks.push_back(skipped("max_size_growth", *limits.max_size_growth, why));
  if (limits.min_overlap) checks.push_back(skipped("min_overlap", *limits.min_overlap, why));
  return checks;
}

Subject built_generation(Comparer& comparer, const std::string& name) {
  Subject subject = comparer.generation(name);
  if (subject.generation->succeeded() && subject.is_built()) return subject;
  throw refusal(subject.name + " has no successful build to check", "'pgoloop show' tells how far it got");
}

std::string baseline_of(const GateRequest& request, const config::CheckSettings& limits) {
  if (request.baseline) return *request.baseline;
  if (limits.baseline) return *limits.baseline;
  return request.promote.value_or("previous");
}

}  // namespace

GateResult check_generation(Comparer& comparer, const GateRequest& request) {
  const config::CheckSettings& limits = comparer.config().check;
  const bool needs_baseline = limits.max_slowdown || limits.max_size_growth || limits.min_overlap;
  if (!needs_baseline && !limits.min_density && !limits.max_stale && !limits.max_untrained) {
    throw bad_input("there is no threshold to check",
                    "add one under [check] in pgoloop.toml, such as max_slowdown = 0.02");
  }
  if (limits.max_slowdown && comparer.config().bench.workload.command.empty())
    throw bad_input("max_slowdown needs a benchmark", "set command under [bench], or give --bench");
  const std::optional<std::string> against = request.against ? request.against : limits.against;
  if (limits.max_untrained && !against) {
    throw bad_input("max_untrained needs work to hold the training against",
                    "give --against, or set against under [check], to samples, a generation or \"uploads\"");
  }
  if (request.against && !limits.max_untrained)
    throw bad_input("--against needs a threshold", "add one under [check], such as max_untrained = 0.05");
  if (request.promote) store::check_label_name(*request.promote);
  const Subject subject = built_generation(comparer, request.generation);
  const std::string baseline = baseline_of(request, limits);

  GateResult result{.report = {.generation = subject.generation->id}};
  std::vector<Check>& checks = result.report.checks;
  const bool is_first_promotion = baseline == request.promote && !find_generation(comparer.store(), baseline);
  if (is_first_promotion) {
    checks = checks_without_baseline(limits, baseline);
  } else if (needs_baseline) {
    const Subject before = comparer.names_reference(baseline) ? comparer.reference_of(subject)
                                                              : built_generation(comparer, baseline);
    result.comparison = comparer.differences(before, subject, request.depth);
    if (limits.max_slowdown) result.comparison->speed = comparer.speed(before, subject);
    checks = checks_against(limits, *result.comparison);
  }
  if (limits.max_stale) checks.push_back(check_staleness(*limits.max_stale, subject.report()));
  if (limits.min_density) checks.push_back(check_density(*limits.min_density, comparer.store(), subject));
  if (limits.max_untrained)
    checks.push_back(check_untrained(*limits.max_untrained, *against, comparer, subject));

  Strings failures;
  for (const Check& check : checks) {
    if (check.status == CheckStatus::Failed) failures.push_back(check.message);
  }
  result.report.passed = failures.empty();
  if (!result.report.passed) {
    result.error = refusal(subject.name + " fails the check:\n  " + join(failures, "\n  "),
                           "'pgoloop compare' shows the causes; the thresholds are under [check]");
  } else if (request.promote) {
    const std::optional<GenerationId> from =
        set_label(comparer.store(), *request.promote, subject.generation->id);
    result.report.promoted = Promotion{*request.promote, from};
  }
  return result;
}

}  // namespace pgoloop::workflows
