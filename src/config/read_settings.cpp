#include "read_settings.hpp"

#include <fmt/core.h>

#include <set>

namespace pgoloop::config {
namespace {

// Reads one key into its target, whatever kind that is.
struct KeyReader {
  Table& table;
  const char* name;

  template <typename T>
  void operator()(T* value) const {
    table.read(name, *value);
  }

  template <typename T>
  void operator()(const Number<T>& number) const {
    table.read(name, *number.value, number.least, number.most);
  }

  template <typename T>
  void operator()(const Duration<T>& duration) const {
    table.read_duration(name, *duration.value);
  }

  void operator()(fs::path* path) const {
    std::string text = *path;
    table.read(name, text);
    *path = text;
  }

  void operator()(const Size& size) const {
    table.read_size(name, *size.value);
    if (size.may_be_zero || *size.value != 0) return;
    throw table.error(name, fmt::format("'{}' cannot be 0", name),
                      fmt::format(R"(for example: {} = "10MB")", name));
  }

  void operator()(const Choice& choice) const {
    std::string word;
    table.read_choice(name, word, choice.words);
    if (table.has(name)) choice.set(word);
  }

  void operator()(const LlvmOptions& list) const {
    for (const LlvmOption& option : llvm_options()) list.value->push_back(option);
  }

  void operator()(const MismatchNames& list) const {
    for (const LlvmOption& option : llvm_options()) list.value->push_back(option.name);
  }

  void operator()(const CommandOrCount& either) const {
    constexpr double most = 1000;
    if (table.has_string(name)) return table.read(name, *either.command);
    table.read(name, *either.count, 0, most);
  }

  void operator()(std::vector<compare::Figure>* figures) const {
    if (table.has(name)) figures->clear();
    for (Table& each : table.tables(name)) {
      compare::Figure& figure = figures->emplace_back();
      each.read("name", figure.name);
      each.read("pattern", figure.pattern);
      each.read("higher_is_better", figure.higher_is_better);
      each.finish();
      if (!figure.name.empty() && !figure.pattern.empty()) continue;
      throw each.error("name", "a figure needs a name and a pattern",
                       R"(for example: { name = "latency", pattern = 'p99: ([0-9.]+)' })");
    }
  }

  std::vector<LlvmOption> llvm_options() const {
    Strings words;
    table.read(name, words);
    std::vector<LlvmOption> options;
    for (const std::string& word : words) options.push_back(LlvmOption::parse(word, table.place(name)));
    return options;
  }
};

void read_key(Table& table, const Setting& setting) {
  std::visit(KeyReader{table, setting.name().c_str()}, setting.target);
  if (setting.turns_off != nullptr && table.has(setting.name().c_str())) *setting.turns_off = false;
}

bool has_switch(const std::vector<Setting>& settings, const std::string& table) {
  return std::ranges::count(settings, table + ".enabled", &Setting::key) > 0;
}

// People add these at the end of the file, where TOML takes them for keys of the last table.
Strings top_level_keys() {
  Strings keys = {"recipe", "extends", "stages", "description", "verify"};
  Config any;
  for (const Setting& setting : settings_of(any)) {
    if (setting.table().empty()) keys.push_back(setting.name());
  }
  return keys;
}

void finish(const Table& table) {
  static const Strings keys = top_level_keys();
  table.finish(keys);
}

collect::Workload read_workload(Table& table) {
  collect::Workload workload{.inputs_origin = {table.place("inputs")}};
  for (const Setting& setting : settings_of(workload)) read_key(table, setting);
  for (const char* key : {"ready", "ready_timeout", "stop", "stop_timeout", "stop_signal"}) {
    if (table.has(key) && !table.has("server")) {
      throw table.error(key, fmt::format("'{}' is set, but 'server' is not", key),
                        "add the command that starts the server");
    }
  }
  finish(table);
  if (trim(workload.command).empty()) {
    throw table.error("command", "[[train]] has no command",
                      R"(add one: command = '"$PGOLOOP_BUILD/app" input.txt')");
  }
  return workload;
}

}  // namespace

void read_settings(Table& top, const std::vector<Setting>& settings) {
  std::map<std::string, Table> tables;
  for (const Setting& setting : settings) {
    const std::string title = setting.table();
    // "verify = false" is short for a table that has only this key.
    if (!title.empty() && top.has_boolean(title.c_str()) && has_switch(settings, title)) {
      if (setting.name() == "enabled") std::visit(KeyReader{top, title.c_str()}, setting.target);
      continue;
    }
    if (!title.empty() && !tables.contains(title)) tables.emplace(title, top.table(title.c_str()));
    read_key(title.empty() ? top : tables.at(title), setting);
  }
  for (const auto& [title, table] : tables) finish(table);
}

void read_workloads(Table& top, std::vector<collect::Workload>& workloads) {
  std::vector<Table> tables = top.tables("train");
  if (top.has("train")) workloads.clear();
  std::set<std::string> names;
  for (Table& table : tables) {
    collect::Workload& workload = workloads.emplace_back(read_workload(table));
    if (workload.name.empty()) workload.name = std::to_string(workloads.size());
    if (!names.insert(workload.name).second) {
      throw table.error("name", fmt::format("two workloads are named '{}'", printable(workload.name)),
                        "rename one");
    }
  }
}

}  // namespace pgoloop::config
