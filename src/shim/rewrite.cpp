#include "rewrite.hpp"

#include <algorithm>

#include "cutting.hpp"

namespace pgoloop::shim {
namespace {

bool starts_with_any(std::string_view flag, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
}

bool chooses_linker(std::string_view flag) {
  return starts_with_any(flag, {"-fuse-ld=", "--ld-path="});
}

bool chooses_lto_or_profile(std::string_view flag) {
  return flag == "-flto" ||
         starts_with_any(flag,
                         {"-flto=", "-fno-lto", "-fprofile-generate", "-fprofile-use", "-fprofile-instr-",
                          "-fprofile-sample-use", "-fauto-profile=", "-fcs-profile-generate",
                          "-fprofile-correction", "-fprofile-dir=", "-fcoverage-mapping"});
}

// Files that flags name and that no dependency file lists, such as an inline replay file.
std::vector<fs::path> files_named(const Strings& flags, const fs::path& directory) {
  std::vector<fs::path> files;
  for (std::size_t i = 1; i < flags.size(); ++i) {
    for (const std::string& word : flags[i].starts_with("-Wl,") ? split(flags[i], ',') : Strings{flags[i]}) {
      const bool names_input = word.starts_with('-') && contains(word, "=") && !word.starts_with("-D") &&
                               !contains(word, "-Map=") && !contains(word, "dependency-file=") &&
                               !contains(word, "-record-file=");
      if (!names_input && flags[i - 1] != "--config") continue;
      std::error_code unreadable;
      const fs::path file = directory / word.substr(word.rfind('=') + 1);
      if (fs::is_regular_file(file, unreadable)) files.push_back(file);
    }
  }
  return files;
}

// lld's own key misses -plugin-opt, which several driver flags become, and the content of files.
Hash backend_group(const Step& step, const ShimConfig& config) {
  std::string key = config.compiler_identity + join(config.link_flags, "\n");
  for (const std::string& word : step.record.argv) {
    if (starts_with_any(word, {"-f", "-m", "-R"}) || contains(word, "plugin-opt") || contains(word, "-lto-"))
      key += word + '\n';
  }
  for (const fs::path& file : step.named_files) key += hash_file(file).hex;
  return hash_bytes(key);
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
      spelling_(tree, config, directory) {}

bool Rewriter::is_check() const {
  // Sub-projects configure in the middle of a build, so the call itself is asked too.
  return config_.configuring || call_.is_check(relative_inside(directory_, tree_.root).value_or(directory_));
}

Step Rewriter::check() const {
  Step step{{.directory = directory_, .argv = driver_}};
  CommandRecord& record = step.record;
  append(record.argv, given_);
  record.first_appended = record.argv.size();
  // Checks of linker flags must ask the linker that the build will get.
  if (links()) record.argv.push_back("--ld-path=" + config_.linker);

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

bool Rewriter::is_dropped(const Argument& argument) const {
  return chooses_linker(argument.flag) || chooses_lto_or_profile(argument.flag) ||
         std::ranges::count(config_.conflicting_flags, argument.flag) > 0;
}

CompilerCall Rewriter::without_dropped_flags() const {
  CompilerCall kept = call_;
  std::erase_if(kept.arguments, [&](const Argument& argument) { return is_dropped(argument); });
  return kept;
}

Step Rewriter::start(CommandKind kind, const Strings& defaults) const {
  Step step{{.kind = kind, .directory = directory_, .argv = driver_}};
  append(step.record.argv, defaults);
  for (const Argument& argument : call_.arguments) {
    if (is_dropped(argument)) step.record.dropped.push_back(argument.flag);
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

void Rewriter::add_project_flags(Strings& argv, bool with_preprocessor_flags) const {
  for (Argument argument : call_.arguments) {
    const bool left_to_link = links() && (argument.flag.starts_with("-Wl,") || argument.flag == "-Xlinker");
    if (argument.flag.empty() || argument.role == Role::Output || is_dropped(argument) || left_to_link)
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

Halves Rewriter::halves_of(const Step& whole, const Argument& input, const std::string& step_id) const {
  const CommandRecord& record = whole.record;
  const std::string object = whole.product;
  Halves halves{.bitcode = spelling_.of(tree_.scratch() / (hash_bytes(spelling_.of(object)).hex + ".bc"))};
  Strings common = driver_;
  append(common, config_.compile_defaults);
  if (record.level_defaulted) common.push_back(record.level);

  Strings& front = halves.front;
  front = common;
  add_project_flags(front, true);
  if (!input.language.empty()) append(front, {"-x", input.language});
  append(front, {"-c", record.source, "-o", halves.bitcode, "-Qunused-arguments"});
  add_depfile(front, object, step_id);
  const auto names_target = [](const std::string& word) { return word == "-MT" || word == "-MQ"; };
  if (std::ranges::none_of(front, names_target)) append(front, {"-MQ", object});
  append(front, spelling_.prefix_maps());
  append(front, config_.front_flags);

  Strings& back = halves.back;
  back = common;
  add_project_flags(back, false);
  append(back, {"-x", "ir", "-c", halves.bitcode, "-o", object, "-Qunused-arguments"});
  append(back, config_.compile_flags);
  if (!record.remarks.empty()) back.push_back("-foptimization-record-file=" + record.remarks);
  return halves;
}

Step Rewriter::compile(const Argument& input, const std::string& object, const std::string& step_id) const {
  const bool is_assembly = input.role == Role::Assembly;
  Step step =
      is_assembly ? start(CommandKind::Assemble, {}) : start(CommandKind::Compile, config_.compile_defaults);
  CommandRecord& record = step.record;
  add_project_flags(record.argv, true);
  if (!input.language.empty()) append(record.argv, {"-x", input.language});
  record.source = config_.in_place ? fs::weakly_canonical(directory_ / *input.value).string()
                                   : spelling_.of(*input.value);
  record.output = absolute(object);
  append(record.argv, {"-c", record.source, "-o", object});
  step.named_files = files_named(record.argv, directory_);
  step.may_be_kept = may_be_cached(call_);
  step.inputs = {record.source};
  step.product = object;

  record.first_appended = record.argv.size();
  record.argv.emplace_back("-Qunused-arguments");
  step.depfile = add_depfile(record.argv, object, step_id);
  append(record.argv, spelling_.prefix_maps());
  if (is_assembly) return step;
  if (record.level.empty() && !config_.default_level.empty()) {
    record.argv.push_back(record.level = config_.default_level);
    record.level_defaulted = true;
  }
  append(record.argv, config_.compile_flags);
  if (config_.record_inlines && input.role == Role::Source && call_.last("--precompile") == nullptr) {
    record.remarks = tree_.remarks() / (step_id + ".yaml");
    record.argv.push_back("-foptimization-record-file=" + record.remarks);
  }
  if (config_.front_flags.empty()) return step;
  if (may_be_cut(without_dropped_flags(), input)) step.halves = halves_of(step, input, step_id);
  if (input.role == Role::Header) step.header_words = halves_of(step, input, step_id).front;
  return step;
}

std::vector<Step> Rewriter::compiles() {
  std::vector<Step> steps;
  for (Argument& argument : call_.arguments) {
    if (!argument.is_compiled()) continue;
    const std::string object = object_for(argument);
    steps.push_back(compile(argument, object, call_id_ + "-" + std::to_string(steps.size())));
    // A header among a link's inputs, as "cc $^" gives, makes nothing to link.
    argument = argument.role == Role::Header ? Argument{} : Argument{Role::LinkInput, "", object};
  }
  return steps;
}

std::vector<fs::path> Rewriter::link_inputs() const {
  std::vector<fs::path> inputs;
  for (const Argument& argument : call_.arguments) {
    if (argument.role == Role::LinkInput) inputs.emplace_back(absolute(*argument.value));
  }
  return inputs;
}

Step Rewriter::link(Level level) const {
  Step step = start(CommandKind::Link, config_.link_defaults);
  CommandRecord& record = step.record;
  bool distributed = false;
  for (const Argument& argument : call_.arguments) {
    if (is_dropped(argument) || argument.role == Role::Dependency) continue;
    distributed |= contains(argument.flag, "thinlto-distributor=");
    if (const std::string& word = argument.value.value_or(argument.flag);
        contains(word, "--dependency-file=")) {
      step.depfile = absolute(word.substr(word.rfind('=') + 1));
    }
    if (argument.flag.starts_with("-Wl,")) {
      append(record.argv, spelling_.linker_flag(argument.flag));
    } else {
      argument.render(record.argv);
    }
    if (argument.role == Role::LinkInput) step.inputs.emplace_back(*argument.value);
  }
  record.output = absolute(call_.output());
  step.named_files = files_named(record.argv, directory_);
  step.may_be_kept = may_be_cached(call_);
  step.product = call_.output();
  if (step.may_be_kept && !config_.cache.empty()) {
    step.backend_folder = tree_.scratch() / (call_id_ + ".thinlto");
    step.backend_group = backend_group(step, config_);
  }

  record.first_appended = record.argv.size();
  // Empty, it turns the project's own cache off too.
  append(record.argv, {"-Xlinker", "--thinlto-cache-dir=" + step.backend_folder.string()});
  append(record.argv, {"-Qunused-arguments", "-fuse-ld=lld", "--ld-path=" + config_.linker});
  // Projects leave -O off a link, or get it wrong there, because without LTO it does not matter.
  if (record.level.empty() || (level.of_own_objects && link_level(record.level) != level.value)) {
    record.argv.push_back(record.level = "-O" + std::to_string(level.value));
  }
  append(record.argv, config_.link_flags);
  if (distributed) append(record.argv, config_.distributed_flags);
  if (step.depfile.empty()) {
    step.depfile = tree_.scratch() / (call_id_ + ".d");
    append(record.argv, {"-Xlinker", "--dependency-file=" + step.depfile});
  }
  if (config_.record_inlines) {
    record.remarks = tree_.remarks() / call_id_;
    append(record.argv, {"-Xlinker", "--opt-remarks-filename", "-Xlinker", record.remarks});
  }
  return step;
}

}  // namespace pgoloop::shim
