#include "rewrite.hpp"

#include <algorithm>

#include "pgoloop/support/hash.hpp"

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

bool is_compiled(const Argument& argument) {
  return argument.role == Role::Source || argument.role == Role::Assembly || argument.role == Role::Header;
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
  if (config_.configuring || call_.action == Action::Other || output() == "/dev/null" || output() == "-") {
    return true;
  }
  // Sub-projects configure in the middle of a build.
  const std::string place = relative_inside(directory_, tree_.root).value_or(directory_);
  for (const char* mark :
       {"CMakeFiles/CMakeTmp", "CMakeFiles/CMakeScratch", "/CompilerId", "meson-private"}) {
    if (contains(place, mark)) return true;
  }
  const auto sources = std::ranges::count_if(call_.arguments, is_compiled);
  // Clang refuses this, and its message should be the one that the build sees.
  if (call_.action == Action::Compile && sources > 1 && call_.has(Role::Output)) return true;
  return std::ranges::any_of(call_.arguments, [](const Argument& argument) {
    return argument.flag.empty() && fs::path(*argument.value).stem() == "conftest";
  });
}

CommandRecord Rewriter::check() const {
  CommandRecord record{.directory = directory_, .argv = driver_};
  append(record.argv, given_);
  record.first_appended = record.argv.size();
  // Checks of linker flags must ask the linker that the build will get.
  if (links()) record.argv.push_back("--ld-path=" + config_.linker);
  return record;
}

std::string Rewriter::absolute(const std::string& path) const {
  return (directory_ / path).lexically_normal();
}

std::string Rewriter::output() const {
  const Argument* given = call_.last(Role::Output);
  return given != nullptr ? given->value.value_or("") : "a.out";
}

bool Rewriter::is_dropped(const Argument& argument) const {
  return chooses_linker(argument.flag) || chooses_lto_or_profile(argument.flag) ||
         std::ranges::count(config_.conflicting_flags, argument.flag) > 0;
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
    const std::string unique = hash_bytes(spelling_.of(output()) + spelling_.of(source)).hex.substr(0, 12);
    return spelling_.of(tree_.scratch() / (source.stem().string() + "-" + unique + ".o"));
  }
  if (call_.has(Role::Output)) return output();
  if (input.role == Role::Header) return source.string() + ".pch";
  return source.filename().replace_extension(call_.last("--precompile") != nullptr ? ".pcm" : ".o");
}

std::string Rewriter::add_depfile(Strings& argv, const std::string& object,
                                  const std::string& step_id) const {
  const std::string target = links() ? output() : object;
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

Step Rewriter::compile(const Argument& input, const std::string& object, const std::string& step_id) const {
  const bool is_assembly = input.role == Role::Assembly;
  Step step =
      is_assembly ? start(CommandKind::Assemble, {}) : start(CommandKind::Compile, config_.compile_defaults);
  CommandRecord& record = step.record;
  for (Argument argument : call_.arguments) {
    const bool left_to_link = links() && (argument.flag.starts_with("-Wl,") || argument.flag == "-Xlinker");
    if (argument.flag.empty() || argument.role == Role::Output || is_dropped(argument) || left_to_link)
      continue;
    if (argument.flag == "-MD" || argument.flag == "-MMD" || argument.flag == "-MF") continue;
    // -include also searches the include path, where a relative name must stay as it is.
    const bool searched = argument.flag == "-include" || argument.flag == "-imacros";
    if (argument.role == Role::IncludePath && (!searched || fs::exists(directory_ / *argument.value))) {
      argument.value = spelling_.of(*argument.value);
    }
    argument.render(record.argv);
  }
  if (!input.language.empty()) append(record.argv, {"-x", input.language});
  record.source = spelling_.of(*input.value);
  record.output = absolute(object);
  append(record.argv, {"-c", record.source, "-o", object});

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
  if (config_.record_inlines) {
    record.remarks = tree_.remarks() / (step_id + ".yaml");
    record.argv.push_back("-foptimization-record-file=" + record.remarks);
  }
  return step;
}

std::vector<Step> Rewriter::compiles() {
  std::vector<Step> steps;
  for (Argument& argument : call_.arguments) {
    if (!is_compiled(argument)) continue;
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

Step Rewriter::link(int level_of_objects) const {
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
  }
  record.output = absolute(output());

  record.first_appended = record.argv.size();
  append(record.argv, {"-Qunused-arguments", "-fuse-ld=lld", "--ld-path=" + config_.linker});
  // Without -O, lld optimizes at level 2 whatever the objects were compiled with.
  if (record.level.empty()) record.argv.push_back(record.level = "-O" + std::to_string(level_of_objects));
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
