#include <fmt/core.h>

#include "pgoloop/buildsys/source_tree.hpp"
#include "pgoloop/driver/comparison.hpp"
#include "pgoloop/driver/installation.hpp"
#include "pgoloop/driver/profile_source.hpp"
#include "pgoloop/store/speeds.hpp"
#include "pgoloop/support/access_watch.hpp"

namespace pgoloop::driver {
namespace {

compare::Contender contender_of(const Subject& subject) {
  if (!subject.generation || !subject.generation->products.build_directory) {
    throw bad_input(subject.name + " has no build to measure",
                    "make one with 'pgoloop run --profile', or add --no-bench");
  }
  compare::Contender contender{subject.name, *subject.generation->products.build_directory};
  for (const Json& output : subject.generation->products.report.at("outputs"))
    contender.binaries.emplace_back(output.at("path").get<std::string>());
  return contender;
}

Json describe(const compare::Speed& speed, const compare::BenchSettings& settings) {
  const Json low = speed.interval ? Json(speed.interval->low) : Json();
  const Json high = speed.interval ? Json(speed.interval->high) : Json();
  return {{"verdict", compare::verdict_names.at(static_cast<std::size_t>(speed.verdict))},
          {"ratio", speed.ratio},
          {"interval", speed.interval ? Json::array({low, high}) : Json()},
          {"pairs", speed.pairs},
          {"ran_out", speed.ran_out},
          {"metric", settings.metric},
          {"command", settings.command},
          {"a_median", speed.a_median},
          {"b_median", speed.b_median}};
}

}  // namespace

Comparer::Comparer(fs::path project, fs::path store_root, const config::Overrides& overrides,
                   Observer observer)
    : project_(std::move(project)),
      store_root_(std::move(store_root)),
      overrides_(overrides),
      config_(config::load_config(project_, overrides, recipe_directory())),
      toolchain_(find_toolchain(config_.clang)),
      observer_(std::move(observer)) {
  check_bench(config_.bench);
}

store::Store& Comparer::store() {
  if (!store_) in_use_ = store_.emplace(store_root_, store::IfMissing::Fail).lock(LockMode::Shared);
  return *store_;
}

Subject Comparer::generation(const std::string& name) {
  Subject subject{.generation = load_generation(store(), resolve_generation(store(), name))};
  subject.name = fmt::format("generation {}", number(subject.generation->id));
  if (const auto& stored = subject.generation->products.profile)
    subject.profile = {store().object_path(stored->hash), stored->kind};
  return subject;
}

Subject Comparer::file_or_generation(const std::string& name) {
  const bool looks_like_a_file = contains(name, "/") || contains(name, ".");
  if (!fs::is_regular_file(name) && store::Store::exists(store_root_) &&
      (!looks_like_a_file || find_generation(store(), name)))
    return generation(name);
  const fs::path scratch = scratch_.path() / hash_bytes(name).hex;
  fs::create_directory(scratch);
  return {name, {}, open_profile(name, store_root_, toolchain_, scratch)};
}

Json Comparer::speed(const Subject& a, const Subject& b, const Judge& worth_going_on) {
  using store::EventKind;
  const compare::Contender first = contender_of(a);
  const compare::Contender second = contender_of(b);
  const auto progress = [&](const compare::Speed& speed) {
    return fmt::format("{} against {}: {:.3f}x after {}", b.name, a.name, speed.ratio,
                       counted(speed.pairs, "pair"));
  };
  const auto on_wait = [&] {
    observer_(
        {.message = "waiting for pgoloop's other work to end, so that it does not disturb the benchmark"});
  };
  double seconds = 0;
  // A script may find the build by itself, which the first pair shows.
  bool used_build = contains(config_.bench.command, "PGOLOOP_BUILD");
  std::optional<AccessWatch> watch;
  if (!used_build) watch.emplace(buildsys::scan_tree(second.build).directories_under(second.build));
  const auto on_pair = [&](const compare::Speed& so_far, double elapsed) {
    if (watch) {
      const FileAccesses seen = watch->finish();
      used_build = !seen.complete || !seen.read.empty();
      watch.reset();
    }
    observer_({EventKind::Progress, "bench", progress(so_far), seconds = elapsed});
    return !worth_going_on || worth_going_on(so_far);
  };
  observer_({EventKind::Started, "bench"});
  const compare::Speed measured =
      measure(config_.bench, first, second, {project_, toolchain_, on_wait, on_pair});
  observer_({EventKind::Finished, "bench", progress(measured), seconds});
  Json speed = describe(measured, config_.bench);
  speed["used_build"] = used_build;
  add_speed(store(), a.generation->id, b.generation->id, speed);
  return speed;
}

void require_use_of_build(const Json& speed) {
  if (speed.at("used_build") == true) return;
  throw bad_input(
      "the benchmark ran nothing from the build under test: " + speed.at("command").get<std::string>(),
      R"(run the programs from "$PGOLOOP_BUILD", in single quotes on a command line)");
}

std::uint64_t code_bytes(const store::Generation& generation) {
  std::uint64_t bytes = 0;
  for (const Json& output : generation.products.report.value("outputs", Json::array())) {
    for (const Json& section : output.at("sections")) bytes += section.get<std::uint64_t>();
  }
  return bytes;
}

profile::Profile flat_profile(const store::Store& store, const Subject& subject) {
  const Json& report = subject.generation->products.report;
  if (!report.contains("flat_profile_hash")) return *subject.profile;
  return {store.object_path({report.at("flat_profile_hash")}), subject.profile->kind};
}

}  // namespace pgoloop::driver
