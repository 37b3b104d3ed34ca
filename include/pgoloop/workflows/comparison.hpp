// Is B better than A, and why? (docs/compare.md)
#pragma once

#include "pgoloop/model/comparison.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/workflows/run.hpp"

namespace pgoloop::workflows {

// A generation, or a plain profile file.
struct Subject {
  std::string name;
  std::optional<store::Generation> generation;
  std::optional<profile::Profile> profile;
  // It stands for the reference build of `generation`, and has that build's products.
  bool is_reference = false;
  // `generation` is not in the store.
  bool is_trial = false;

  bool is_built() const { return generation && generation->products.build_directory; }
  const Report& report() const { return generation->products.report; }
};

// A page has longer lists, with the call sites that stayed the same.
enum class Depth { Screen, Page };

class Comparer {
 public:
  Comparer(Workspace workspace, const config::Overrides& overrides, Observer observer);

  Subject generation(const std::string& name);
  Subject generation(GenerationId id);
  Subject file_or_generation(const std::string& name);
  // Whether it is the word "reference", and no file or label has that name.
  bool names_reference(const std::string& name);
  // One of the two names may be that word. `find` looks any other up.
  std::pair<Subject, Subject> pair_named(const std::string& a, const std::string& b,
                                         const std::function<Subject(const std::string&)>& find);
  Subject reference_of(const Subject& other);

  // All but speed, which is what was last measured for the two, if anything.
  Comparison differences(const Subject& a, const Subject& b, Depth depth);
  using Judge = std::function<bool(const compare::Speed& so_far)>;
  // Runs [bench], and keeps the result. `worth_going_on` may end it early.
  SpeedReport speed(const Subject& a, const Subject& b, const Judge& worth_going_on = {});
  // It changes with the settings of the benchmark, its inputs, and any file that its commands name.
  Hash identity_of_bench() const;
  // Runs [bench] under the sampler, or else the workloads, and keeps the result.
  collect::TimeShares time_shares(const Subject& subject);
  // Builds each one's source with the other's profile, to say which made the difference.
  Isolation isolate(const Subject& a, const Subject& b, bool with_speed);

  config::Config& config() { return config_; }
  const Workspace& workspace() const { return workspace_; }
  const Toolchain& toolchain() const { return toolchain_; }
  store::Store& store();

 private:
  std::vector<compare::FlameGraph> flame_of_either(const Subject& a, const Subject& b);
  Subject subject_of(store::Generation generation);
  Subject crossed(const Subject& source, const fs::path& tree, const Subject& profile);

  Workspace workspace_;
  config::Overrides overrides_;
  config::Config config_;
  Toolchain toolchain_;
  Observer observer_;
  TemporaryDirectory scratch_;
  std::optional<store::Store> store_;
  std::optional<FileLock> in_use_;
};

// Of the settings that decide what it measures.
engine::Key key_of(compare::BenchSettings bench);
// A benchmark that measures something else would find every generation as fast as any other.
void require_use_of_build(const SpeedReport& speed);
// As a share of `before`'s code.
double code_growth(const Report& before, const Report& after);
// Of a preinlined generation, the profile that still has all its contexts.
profile::Profile flat_profile(const store::Store& store, const Subject& subject);

}  // namespace pgoloop::workflows
