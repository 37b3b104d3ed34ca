// A comparison is the JSON that is printed (docs/compare.md); text, Markdown and HTML are views of it.
#pragma once

#include "pgoloop/driver/run.hpp"
#include "pgoloop/profile/profile.hpp"

namespace pgoloop::driver {

// A generation, or a plain profile file.
struct Subject {
  std::string name;
  std::optional<store::Generation> generation;
  std::optional<profile::Profile> profile;
};

// A page has longer lists, source lines, the flame graph and the trends.
enum class Depth { Screen, Page };

class Comparer {
 public:
  Comparer(fs::path project, fs::path store_root, const config::Overrides& overrides, Observer observer);

  Subject generation(const std::string& name);
  Subject file_or_generation(const std::string& name);
  // All but speed, which is what was last measured for the two, if anything.
  Json differences(const Subject& a, const Subject& b, Depth depth);
  using Judge = std::function<bool(const compare::Speed& so_far)>;
  // Runs [bench], and keeps the result. `worth_going_on` may end it early.
  Json speed(const Subject& a, const Subject& b, const Judge& worth_going_on = {});
  // Builds each one's source with the other's profile, to say which made the difference.
  Json isolate(const Subject& a, const Subject& b, bool with_speed);

  config::Config& config() { return config_; }
  store::Store& store();

 private:
  fs::path project_;
  fs::path store_root_;
  config::Overrides overrides_;
  config::Config config_;
  Toolchain toolchain_;
  Observer observer_;
  TemporaryDirectory scratch_;
  std::optional<store::Store> store_;
  std::optional<FileLock> in_use_;
};

// A benchmark that measures something else would find every generation as fast as any other.
void require_use_of_build(const Json& speed);
// The bytes of code in all its outputs.
std::uint64_t code_bytes(const store::Generation& generation);
// Of a preinlined generation, the profile that still has all its contexts.
profile::Profile flat_profile(const store::Store& store, const Subject& subject);

}  // namespace pgoloop::driver
