#include "rewrite.hpp"

#include <algorithm>

#include "cutting.hpp"

namespace pgoloop::shim {
namespace {

bool chooses_lto_or_profile(std::string_view flag) {
  return flag == "-flto" ||
         starts_with_any(flag,
                         {"-flto=", "-fno-lto", "-fprofile-generate", "-fprofile-use", "-fprofile-instr-",
                          "-fprofile-sample-use", "-fauto-profile=", "-fcs-profile-generate",
                          "-fprofile-correction", "-fprofile-dir=", "-fcoverage-mapping"});
}

}  // namespace

Rewriter::Rewriter(const TreeLayout& tree, const ShimConfig& config, const fs::path& directory,
                   Strings driver, const Strings& arguments, std::string call_id)
    : tree_(tree),
      config_(config),
      directory_(directory),
      driver_(std::move(driver)),
      given_(expand_response_files(arguments, directory)),
      call_(parse_call(given_)),
      call_id_(std::move(call_id)),
      spelling_(tree, config, directory) {
  if (is_check()) return;
  for (const Argument& argument : call_.arguments) {
    if (!argument.is_compiled()) continue;
    const std::string object = object_for(argument);
    units_.push_back(
        {argument, object, call_id_ + "-" + std::to_string(units_.size()), keys_of(argument, object)});
  }
}

Strings Rewriter::keys_of(const Argument& input, const std::string& object) const {
  if (config_.reach == Reach::AllButChecks) return {};
  const auto key = [&](const std::string& text) {
    return hash_bytes(replace_all(text, tree_.root.string(), "")).hex;
  };
  const std::string source = absolute(*input.value);
  std::error_code unreadable;
  const bool is_readable = fs::is_regular_file(source, unreadable) && ::access(source.c_str(), R_OK) == 0;
  const std::string content = is_readable ? hash_file(source).hex : "";
  const std::string names = source + '\n' + absolute(object);
  Strings keys = {key(names + content + join(given_, "\n")), key(names), key(source)};
  if (is_readable) keys.push_back(content);
  return keys;
}

Strings Rewriter::verbatim() const {
  Strings argv = driver_;
  append(argv, given_);
  return argv;
}

bool Rewriter::is_check() const {
  // Sub-projects configure in the middle of a build, so the call itself is asked too.
  return config_.configuring || call_.is_check(relative_inside(directory_, tree_.root).value_or(directory_));
}

Step Rewriter::check() const {
  Step step{{.directory = directory_, .argv = verbatim()}};
  CommandRecord& record = step.record;
  record.first_appended = record.argv.size();
  // Without a reference, no link can fall back to the project's linker, so checks must ask lld.
  if (links() && config_.reach == Reach::AllButChecks) {
    record.argv.insert(record.argv.begin() + std::ssize(driver_), config_.link_defaults.begin(),
                       config_.link_defaults.end());
    record.argv.push_back("--ld-path=" + config_.linker);
  }

  // Autoconf asks the same in every build. CMake and Meson give their checks random names.
  for (const Argument& argument : call_.arguments) {
    if (!argument.is_compiled() || fs::path(*argument.value).stem() != "conftest") continue;
    step.inputs.emplace_back(*argument.value);
    step.may_be_kept = may_be_cached(call_);
  }
  if (links()) step.product = call_.output();
  if (step.may_be_kept && call_.action == Action::Compile)
    step.product = call_.object_of({.value = step.inputs.front()});
  return step;
}

std::string Rewriter::absolute(const std::string& path) const {
  return (directory_ / path).lexically_normal();
}

bool Rewriter::is_dropped(const Argument& argument, Treatment treatment) const {
  if (treatment == Treatment::Plain) return false;
  return chooses_linker(argument.flag) || chooses_lto_or_profile(argument.flag) ||
         std::ranges::count(config_.conflicting_flags, argument.flag) > 0;
}

CompilerCall Rewriter::without_dropped_flags() const {
  CompilerCall kept = call_;
  std::erase_if(kept.arguments,
                [&](const Argument& argument) { return is_dropped(argument, Treatment::Full); });
  return kept;
}

const Strings& Rewriter::defaults_for(Treatment treatment) const {
  return has_profile(treatment) ? config_.compile_defaults : config_.plain_defaults;
}

const Strings& Rewriter::flags_for(Treatment treatment) const {
  static const Strings none;
  switch (treatment) {
    case Treatment::Full:
      return config_.compile_flags;
    case Treatment::NoLto:
      return config_.no_lto_flags;
    case Treatment::Archived:
      return config_.archived_flags;
    case Treatment::NoProfile:
      return config_.no_profile_flags;
    default:
      return none;
  }
}

const Strings& Rewriter::front_flags_for(Treatment treatment) const {
  return has_profile(treatment) ? config_.front_flags : config_.plain_front_flags;
}

Step Rewriter::start(CommandKind kind, Treatment treatment, const Strings& defaults) const {
  Step step{{.kind = kind, .directory = directory_, .argv = driver_, .treatment = treatment}};
  append(step.record.argv, defaults);
  for (const Argument& argument : call_.arguments) {
    const bool is_honoured =
        !has_lto(treatment) && (argument.flag == "-fno-lto" || chooses_linker(argument.flag));
    if (is_dropped(argument, treatment) && !is_honoured) step.record.dropped.push_back(argument.flag);
  }
  if (const Argument* level = call_.last(Role::Level)) step.record.level = level->flag;
  return step;
}

std::string Rewriter::object_for(const Argument& input) const {
  const fs::path source = *input.value;
  if (links()) {
    // Named alike in every build tree, since ThinLTO knows a module by this path.
    const std::string unique =
        hash_bytes(spelling_.of(call_.output()) + spelling_.of(source)).hex.substr(0, 12);
    return spelling_.of(tree_.scratch() / (source.stem().string() + "-" + unique + ".o"));
  }
  return call_.object_of(input);
}

std::string Rewriter::add_depfile(Strings& argv, const std::string& object,
                                  const std::string& step_id) const {
  const std::string target = links() ? call_.output() : object;
  std::string depfile = tree_.scratch() / (step_id + ".d");
  if (call_.last("-MD") != nullptr || call_.last("-MMD") != nullptr) {
    const Argument* named = call_.last("-MF");
    depfile = named != nullptr ? *named->value : fs::path(target).replace_extension(".d").string();
    if (links() && call_.last("-MT") == nullptr && call_.last("-MQ") == nullptr)
      append(argv, {"-MQ", target});
  }
  // -MD even where the project said -MMD: an edit to a system header must be noticed too.
  append(argv, {"-MD", "-MF", depfile});
  return absolute(depfile);
}

void Rewriter::add_project_flags(Strings& argv, Treatment treatment, bool with_preprocessor_flags) const {
  for (Argument argument : call_.arguments) {
    const bool left_to_link = links() && (argument.flag.starts_with("-Wl,") || argument.flag == "-Xlinker");
    if (argument.flag.empty() || argument.role == Role::Output || is_dropped(argument, treatment) ||
        left_to_link)
      continue;
    if (argument.flag == "-MD" || argument.flag == "-MMD" || argument.flag == "-MF") continue;
    if (!with_preprocessor_flags && is_for_preprocessor(argument)) continue;
    // -include also searches the include path, where a relative name must stay as it is.
    const bool searched = argument.flag == "-include" || argument.flag == "-imacros";
    if (argument.role == Role::IncludePath && (!searched || fs::exists(directory_ / *argument.value))) {
      argument.value = spelling_.of(*argument.value);
    }
    argument.render(argv);
  }
}

Halves Rewriter::halves_of(const Step& whole, const Unit& unit) const {
  const CommandRecord& record = whole.record;
  Halves halves{.bitcode =
                    spelling_.of(tree_.scratch() / (hash_bytes(spelling_.of(unit.object)).hex + ".bc"))};
  Strings common = driver_;
  append(common, defaults_for(record.treatment));
  if (record.level_defaulted) common.push_back(record.level);

  Strings& front = halves.front;
  front = common;
  // A plain compile shares its front half with the others.
  add_project_flags(front, Treatment::Full, true);
  if (!unit.input.language.empty()) append(front, {"-x", unit.input.language});
  append(front, {"-c", record.source, "-o", halves.bitcode, "-Qunused-arguments"});
  add_depfile(front, unit.object, unit.id);
  const auto names_target = [](const std::string& word) { return word == "-MT" || word == "-MQ"; };
  if (std::ranges::none_of(front, names_target)) append(front, {"-MQ", unit.object});
  append(front, spelling_.prefix_maps());
  append(front, front_flags_for(record.treatment));

  Strings& back = halves.back;
  back = record.treatment == Treatment::Plain ? driver_ : common;
  add_project_flags(back, record.treatment, false);
  append(back, {"-x", "ir", "-c", halves.bitcode, "-o", unit.object, "-Qunused-arguments"});
  append(back, flags_for(record.treatment));
  if (!record.remarks.empty()) back.push_back("-foptimization-record-file=" + record.remarks);
  return halves;
}

Step Rewriter::compile(const Unit& unit, Treatment treatment, const Strings& more_flags) const {
  const Argument& input = unit.input;
  const bool is_assembly = input.role == Role::Assembly;
  const bool is_plain = treatment == Treatment::Plain;
  Step step = start(is_assembly ? CommandKind::Assemble : CommandKind::Compile, treatment,
                    is_assembly || is_plain ? Strings() : defaults_for(treatment));
  CommandRecord& record = step.record;
  add_project_flags(record.argv, treatment, true);
  if (!input.language.empty()) append(record.argv, {"-x", input.language});
  const bool is_absolute = config_.in_place && input.value != "-";
  record.source = is_absolute ? spelling_.in_place(*input.value) : spelling_.of(*input.value);
  record.output = absolute(unit.object);
  record.keys = unit.keys;
  for (const Argument& argument : call_.arguments) {
    const bool is_flag = argument.role == Role::Flag || argument.role == Role::Level;
    if (is_flag && !starts_with_any(argument.flag, {"-l", "-L", "-Wl,", "-Xlinker"}))
      record.given.push_back(argument.flag + argument.value.value_or(""));
  }
  append(record.argv, {"-c", record.source, "-o", unit.object});
  step.named_files = files_named(record.argv, directory_);
  step.may_be_kept = may_be_cached(call_);
  step.inputs = {record.source};
  step.product = unit.object;

  record.first_appended = record.argv.size();
  record.argv.emplace_back("-Qunused-arguments");
  step.depfile = add_depfile(record.argv, unit.object, unit.id);
  append(record.argv, spelling_.prefix_maps());
  if (is_assembly) return step;
  if (!is_plain && record.level.empty() && !config_.default_level.empty()) {
    record.argv.push_back(record.level = config_.default_level);
    record.level_defaulted = true;
  }
  append(record.argv, flags_for(treatment));
  append(record.argv, more_flags);
  const bool makes_code = input.role == Role::Source && call_.last("--precompile") == nullptr;
  if (config_.record_inlines && makes_code && !is_plain && treatment != Treatment::Archived) {
    record.remarks = tree_.remarks() / (unit.id + ".yaml");
    record.argv.push_back("-foptimization-record-file=" + record.remarks);
  }
  if (front_flags_for(treatment).empty()) return step;
  bool is_cut = has_lto(treatment) && may_be_cut(without_dropped_flags(), input);
  if (is_plain) is_cut = may_be_cut_for_machine_code(call_, input);
  const bool is_fat = has_lto(treatment) && std::ranges::count(record.argv, fat_objects_flag) > 0;
  if (treatment == Treatment::Archived || is_fat)
    is_cut = may_be_cut_for_machine_code(without_dropped_flags(), input);
  if (is_cut) {
    step.halves = halves_of(step, unit);
    append(step.halves->back, more_flags);
  }
  if (input.role == Role::Header) step.header_words = halves_of(step, unit).front;
  return step;
}

}  // namespace pgoloop::shim
