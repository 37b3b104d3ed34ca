// Writes docs/settings.md from the table of settings.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "pgoloop/support/sorting.hpp"
#include "setting_fields.hpp"

namespace pgoloop::config {
namespace {

constexpr const char* introduction = R"(# Settings

These are all the keys of `pgoloop.toml`. [Configuration](configuration.md) shows how they fit together,
and how to choose a `recipe`. `pgoloop manual settings` writes this page, so do not edit it.

A duration is a number of seconds, or a string such as `"90s"`, `"15m"`, `"2h"` or `"30d"`. A size is a
number of bytes, or a string such as `"500MB"`. A pattern with a slash matches a whole relative path, and
one without matches any file name.

A generation records its settings, and brings them along to [a replay](inlining.md#replay). Those marked † are the exception:
they are always read from the present configuration. A replay also takes today's workloads, tests and `allow` lists.
)";

struct Section {
  std::string table;
  std::string manual;  // the page that explains it
};

const std::vector<Section> sections = {{"", "configuration.md"},
                                       {"toolchain", "configuration.md"},
                                       {"build", "builds.md"},
                                       {"cache", "cache.md"},
                                       {"cluster", "machines.md#a-slurm-cluster"},
                                       {"train", "training.md"},
                                       {"llvm", "audit.md"},
                                       {"instrument", "training.md#counters"},
                                       {"sampling", "sampling.md"},
                                       {"inlining", "configuration.md#inlining-and-layout"},
                                       {"patch", "bisect.md#keeping-the-fix"},
                                       {"layout", "configuration.md#inlining-and-layout"},
                                       {"bolt", "tuning.md#bolt"},
                                       {"runtime", "runtime.md"},
                                       {"audit", "audit.md#deliberate-differences"},
                                       {"verify", "verify.md"},
                                       {"bench", "compare.md#measuring-speed"},
                                       {"check", "ci.md#a-gate"},
                                       {"daemon", "daemon.md"},
                                       {"uploads", "production.md#keep-it-fresh"},
                                       {"retention", "store.md#retention"}};

// What may be written for a key.
struct ValueKind {
  std::string operator()(bool*) const { return "`true` or `false`"; }
  std::string operator()(std::optional<bool>*) const { return "`true` or `false`"; }
  std::string operator()(std::string*) const { return "a string"; }
  std::string operator()(std::optional<std::string>*) const { return "a string"; }
  std::string operator()(fs::path*) const { return "a path"; }
  std::string operator()(Strings*) const { return "a list of strings"; }
  std::string operator()(Variables*) const { return "a table of strings"; }
  std::string operator()(const LlvmOptions&) const { return "a list, added to the recipe's"; }
  std::string operator()(const MismatchNames&) const { return "a list, added to the recipe's"; }
  std::string operator()(const CommandOrCount&) const { return "a string, or 0 to 1000"; }
  std::string operator()(std::vector<compare::Figure>*) const { return "a list of tables"; }
  std::string operator()(const Size&) const { return "a size"; }
  std::string operator()(const Choice& choice) const { return "`" + join(choice.words, "`, `") + "`"; }

  template <typename T>
  std::string operator()(const Duration<T>&) const {
    return "a duration";
  }

  template <typename T>
  std::string operator()(const Number<T>& number) const {
    return fmt::format("{} to {}", number.least, number.most);
  }
};

std::string duration_text(double seconds) {
  for (const auto& [unit, length] : {std::pair{"d", 86400}, {"h", 3600}, {"m", 60}}) {
    if (std::fmod(seconds, length) == 0) return fmt::format("\"{}{}\"", seconds / length, unit);
  }
  return fmt::format("\"{}s\"", seconds);
}

std::string default_of(const Setting& setting) {
  if (!setting.when_unset.empty()) return std::string(setting.when_unset);
  const Document value = value_of(setting);
  std::string text = value.text();
  if (text == "null" || text == "\"\"" || text == "[]" || text == "{}") return "none";
  if (std::holds_alternative<Duration<double>>(setting.target)) text = duration_text(value.as<double>());
  if (std::holds_alternative<Size>(setting.target))
    text = fmt::format("\"{}MiB\"", value.as<std::uint64_t>() >> 20);
  return "`" + text + "`";
}

std::string heading_of(const Section& section, const Setting& any_of_it) {
  std::string title = section.table.empty() ? "Above the first table" : "`[" + section.table + "]`";
  if (section.table == "train") title = "`[[train]]`";
  return fmt::format(
      "\n## {}\n\nSee [{}]({}).{}\n\n| key | value | default | meaning |\n| --- | --- | --- | --- |\n", title,
      section.manual.substr(0, section.manual.find('#')), section.manual,
      any_of_it.is_for_recipes() ? " A recipe may set these too." : "");
}

}  // namespace

std::string settings_reference() {
  Config config;
  collect::Workload workload;
  std::vector<Setting> settings = settings_of(config);
  std::set<std::string> recorded;
  for (const Setting& setting : settings_of(config.plan)) recorded.insert(setting.key);
  for (const Setting& setting : settings_of(workload)) recorded.insert(settings.emplace_back(setting).key);

  // A table that has no section yet comes last.
  const auto section_of = [](const Setting& setting) {
    return std::ranges::find(sections, setting.table(), &Section::table);
  };
  stable_sort_by(settings, std::less<>(), section_of);

  std::string page = introduction;
  std::optional<std::string> table;
  for (const Setting& setting : settings) {
    if (table != setting.table()) {
      const auto section = section_of(setting);
      page += heading_of(section != sections.end() ? *section : Section{setting.table(), "configuration.md"},
                         setting);
      table = setting.table();
    }
    page +=
        fmt::format("| `{}`{} | {} | {} | {} |\n", setting.name(), recorded.contains(setting.key) ? "" : " †",
                    std::visit(ValueKind(), setting.target), default_of(setting), setting.meaning);
  }
  return page;
}

}  // namespace pgoloop::config
