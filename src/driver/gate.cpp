#include "pgoloop/driver/gate.hpp"

#include <fmt/core.h>

#include "pgoloop/profile/samples.hpp"

namespace pgoloop::driver {
namespace {

std::string percent(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

class Checks {
 public:
  void add(const char* name, double limit, double value, bool passed, const std::string& words) {
    list_.push_back({{"name", name},
                     {"status", passed ? "passed" : "failed"},
                     {"value", value},
                     {"limit", limit},
                     {"message", words}});
    if (!passed) failures_.push_back(words);
  }

  void skip(const char* name, double limit, const std::string& why) {
    list_.push_back(
        {{"name", name}, {"status", "skipped"}, {"value", nullptr}, {"limit", limit}, {"message", why}});
  }

  void slowdown(double limit, const Json& speed) {
    const double value = 1 / speed.at("ratio").get<double>() - 1;
    if (speed.at("interval").is_null())
      return add("max_slowdown", limit, value, false,
                 "too few runs fit in the benchmark's budget to tell its speed");
    const double worst = 1 / speed.at("interval").at(0).get<double>() - 1;
    const bool is_slower = speed.at("verdict") == "slower";
    const bool may_be_over = worst > limit && (!is_slower || value <= limit);
    add("max_slowdown", limit, value, !is_slower || value <= limit,
        (is_slower ? "it is " + percent(value) + " slower" : "it is not measurably slower") +
            (may_be_over ? ", but the noise could hide up to " + percent(worst) : "") + "; the limit is " +
            percent(limit));
  }

  const Json& list() const { return list_; }
  const Strings& failures() const { return failures_; }

 private:
  Json list_ = Json::array();
  Strings failures_;
};

double density_of(const store::Store& store, const Subject& subject) {
  const Json& report = subject.generation->products.report;
  if (!report.contains("sampling"))
    return static_cast<double>(profile::density_of(flat_profile(store, subject)));
  // Weights would inflate the profile's own.
  double least = HUGE_VAL;
  for (const Json& workload : report.at("sampling"))
    least = std::min(least, workload.at("density").get<double>());
  return least;
}

void check_alone(const config::Settings& settings, const store::Store& store, const Subject& subject,
                 Checks& checks) {
  if (const auto limit = settings.max_stale) {
    // A profile that the run itself trained has no entry, and fits.
    const double share =
        subject.generation->products.report.value(Json::json_pointer("/staleness/share"), 0.0);
    checks.add("max_stale", *limit, share, share <= *limit,
               percent(share) + " of its profile is stale; the limit is " + percent(*limit));
  }
  const auto limit = settings.gate.min_density;
  if (!limit) return;
  if (!subject.profile || !is_sampled(subject.profile->kind))
    return checks.skip("min_density", *limit, "it has no sample profile");
  const double density = density_of(store, subject);
  checks.add("min_density", *limit, density, density >= *limit,
             fmt::format("its samples have density {:.0f}; the least is {:.0f}", density, *limit));
}

void check_against(const config::GateSettings& gate, const Json& comparison, Checks& checks) {
  if (gate.max_slowdown) {
    require_use_of_build(comparison.at("speed"));
    checks.slowdown(*gate.max_slowdown, comparison.at("speed"));
  }
  if (const auto limit = gate.max_size_growth) {
    const double growth = comparison.at("size").at("growth");
    checks.add(
        "max_size_growth", *limit, growth, growth <= *limit,
        fmt::format("its code size changed by {:+.1f}%; the limit is {}", 100 * growth, percent(*limit)));
  }
  const auto limit = gate.min_overlap;
  if (!limit) return;
  if (comparison.at("profile").is_null())
    return checks.skip("min_overlap", *limit, "one of the two has no profile");
  const double overlap = comparison.at("profile").at("overlap");
  checks.add("min_overlap", *limit, overlap, overlap >= *limit,
             "the profiles overlap by " + percent(overlap) + "; the least is " + percent(*limit));
}

Subject built_generation(Comparer& comparer, const std::string& name) {
  Subject subject = comparer.generation(name);
  if (subject.generation->succeeded() && subject.generation->products.build_directory) return subject;
  throw refusal(subject.name + " has no successful build to check", "'pgoloop show' tells how far it got");
}

}  // namespace

GateResult check_generation(Comparer& comparer, const GateRequest& request) {
  const config::Settings& settings = comparer.config().recipe.settings;
  const config::GateSettings& gate = settings.gate;
  const bool is_relative = gate.max_slowdown || gate.max_size_growth || gate.min_overlap;
  if (!is_relative && !gate.min_density && !settings.max_stale)
    throw bad_input("there is no threshold to check",
                    "add one under [check] in pgoloop.toml, such as max_slowdown = 0.02");
  if (gate.max_slowdown && comparer.config().bench.command.empty())
    throw bad_input("max_slowdown needs a benchmark", "set command under [bench], or give --bench");
  if (request.promote) store::check_label_name(*request.promote);
  const Subject subject = built_generation(comparer, request.generation);
  const std::string baseline =
      request.baseline.value_or(gate.baseline.value_or(request.promote.value_or("previous")));

  GateResult result{Json::object()};
  Checks checks;
  if (is_relative && baseline == request.promote && !find_generation(comparer.store(), baseline)) {
    for (const auto& [name, limit] : {std::pair{"max_slowdown", gate.max_slowdown},
                                      {"max_size_growth", gate.max_size_growth},
                                      {"min_overlap", gate.min_overlap}}) {
      if (limit) checks.skip(name, *limit, "no generation has the label " + baseline + " yet");
    }
  } else if (is_relative) {
    const Subject before = built_generation(comparer, baseline);
    result.document = comparer.differences(before, subject, request.depth);
    if (gate.max_slowdown) result.document["speed"] = comparer.speed(before, subject);
    check_against(gate, result.document, checks);
  }
  check_alone(settings, comparer.store(), subject, checks);

  const bool passed = checks.failures().empty();
  result.document.update({{"generation", subject.generation->id},
                          {"passed", passed},
                          {"checks", checks.list()},
                          {"promoted", nullptr}});
  if (!passed) {
    result.error = refusal(subject.name + " fails the check:\n  " + join(checks.failures(), "\n  "),
                           "'pgoloop compare' shows the causes; the thresholds are under [check]");
  } else if (request.promote) {
    const auto before = set_label(comparer.store(), *request.promote, subject.generation->id);
    result.document["promoted"] = {{"label", *request.promote}, {"from", or_null(before)}};
  }
  return result;
}

}  // namespace pgoloop::driver
