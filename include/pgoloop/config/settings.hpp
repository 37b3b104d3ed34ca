// The table of settings. A row ties a key of pgoloop.toml to a field, and says what it means. Reading,
// recording, comparing, a build's key and docs/settings.md all follow from the rows.
#pragma once

#include <functional>
#include <variant>

#include "pgoloop/config/config.hpp"

namespace pgoloop::config {

template <typename T>
struct Number {
  T* value;
  double least;
  double most;
};

// In seconds. It may also be written as "15m".
template <typename T>
struct Duration {
  T* value;
};

// In bytes. It may also be written as "20GB".
struct Size {
  std::optional<std::uint64_t>* value;
  bool may_be_zero = true;
};

// One of a few words.
struct Choice {
  Strings words;
  std::function<std::string()> get;
  std::function<void(const std::string&)> set;
};

// In these two lists a later layer adds to the earlier ones. It replaces any other list.
struct LlvmOptions {
  std::vector<LlvmOption>* value;
};
struct MismatchNames {
  Strings* value;
};

// [bench] warmup, which was only ever a number in the first release.
struct CommandOrCount {
  std::string* command;
  int* count;
};

using Variables = std::map<std::string, std::string>;

using Target =
    std::variant<bool*, std::optional<bool>*, std::string*, std::optional<std::string>*, fs::path*, Strings*,
                 Variables*, Number<int>, Number<std::optional<int>>, Number<double>,
                 Number<std::optional<double>>, Duration<double>, Duration<std::optional<double>>, Size,
                 Choice, LlvmOptions, MismatchNames, CommandOrCount, std::vector<compare::Figure>*>;

struct Setting {
  std::string key;  // "sampling.depth"
  Target target;
  std::string_view meaning;
  std::string_view when_unset = {};  // what an empty default stands for
  bool* turns_off = nullptr;         // another setting, when a file or flag gives this one

  // Empty for a key at the top of the file.
  std::string table() const;
  std::string name() const;
  // A recipe is meant for any project, so it cannot say how to build or run this one.
  bool is_for_recipes() const;
};

// The rows, bound to the fields of their argument.
std::vector<Setting> settings_of(buildsys::BuildSettings& build);
std::vector<Setting> settings_of(collect::Workload& workload);
std::vector<Setting> settings_of(compare::BenchSettings& bench);
// With those of its build, but not of its workloads.
std::vector<Setting> settings_of(Plan& plan);
// With those of its plan.
std::vector<Setting> settings_of(Config& config);

}  // namespace pgoloop::config
