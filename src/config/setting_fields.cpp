#include "setting_fields.hpp"

namespace pgoloop::config {
namespace {

// Where messages say that a recorded option or input was written.
constexpr const char* recorded_origin = "the generation";

void walk_options(Fields& place, std::vector<LlvmOption>& options) {
  Strings words = spelled(options);
  place.walk(words);
  if (!place.reads()) return;
  options.clear();
  for (const std::string& word : words) options.push_back(LlvmOption::parse(word, recorded_origin));
}

struct ValueWalker {
  Fields& place;

  template <typename T>
  void operator()(T* value) const {
    place.walk(*value);
  }

  template <typename Wrapper>
  void operator()(const Wrapper& wrapper) const {
    place.walk(*wrapper.value);
  }

  void operator()(const Choice& choice) const {
    std::string word = choice.get();
    place.walk(word);
    if (place.reads()) choice.set(word);
  }

  void operator()(const CommandOrCount& either) const { place.walk(*either.command); }

  void operator()(const LlvmOptions& list) const { walk_options(place, *list.value); }
};

void walk_member(Fields& table, const Setting& setting) {
  if (const auto place = table.member(setting.name())) walk_value(*place, setting);
}

struct WorkloadFields {
  collect::Workload workload = {.inputs_origin = {recorded_origin}};

  void fields(Fields& field) {
    for (const Setting& setting : settings_of(workload)) walk_member(field, setting);
  }
};

void walk_workloads(Fields& field, std::vector<collect::Workload>& workloads) {
  std::vector<WorkloadFields> list;
  for (const collect::Workload& workload : workloads) list.push_back({workload});
  field("train", list);
  workloads.clear();
  for (const WorkloadFields& each : list) workloads.push_back(each.workload);
}

}  // namespace

Strings spelled(const std::vector<LlvmOption>& options) {
  Strings words;
  for (const LlvmOption& option : options) words.push_back(option.spelled());
  return words;
}

void walk_value(Fields place, const Setting& setting) {
  std::visit(ValueWalker{place}, setting.target);
}

Document value_of(const Setting& setting, Fields::Mode mode) {
  Document value = Document::null();
  walk_value(value.fields(mode), setting);
  return value;
}

void PlanFields::fields(Fields& field) {
  field("recipe", plan.recipe.source);
  field("stages", plan.recipe.stages);
  for (const Setting& setting : settings_of(plan)) {
    if (form == Form::Shown && setting.table() == "llvm") continue;
    std::optional<Fields> table = setting.table().empty() ? field : field.member(setting.table());
    if (table) walk_member(*table, setting);
  }
  walk_workloads(field, plan.workloads);

  if (form == Form::Exact) {
    field("recipe_name", plan.recipe.name);
    field("env_hash", plan.env_hash);
  } else if (std::optional<Fields> place = field.member("llvm")) {
    std::vector<LlvmOption> all = plan.llvm_options();
    walk_options(*place, field.reads() ? plan.llvm : all);
  }
}

}  // namespace pgoloop::config
