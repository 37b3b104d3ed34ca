// The part of the Rewriter that makes links.
#include <algorithm>

#include "cutting.hpp"
#include "pgoloop/shim/objects.hpp"
#include "rewrite.hpp"

namespace pgoloop::shim {
namespace {

// lld's own key misses -plugin-opt, which several driver flags become, and the content of files.
Hash backend_group(const Step& step, const ShimConfig& config) {
  // Whether an object is fat has no bearing on its backend.
  Strings link_flags = config.link_flags;
  std::erase(link_flags, fat_objects_flag);
  std::string key = config.compiler_identity + join(link_flags, "\n");
  for (const std::string& word : step.record.argv) {
    if (starts_with_any(word, {"-f", "-m", "-R"}) || contains(word, "plugin-opt") || contains(word, "-lto-"))
      key += word + '\n';
  }
  for (const fs::path& file : step.named_files) key += hash_file(file).hex;
  return hash_bytes(config.profile_folder.empty() ? key : replace_all(key, config.profile_folder, ""));
}

// "libz" for -lz, libz.so.1 and dir/libz.so. Empty for any other argument.
std::string library_of(const Argument& argument) {
  if (argument.flag.starts_with("-l")) {
    const std::string name = argument.value.value_or(argument.flag.substr(2));
    return name.starts_with(':') ? name.substr(1, name.find(".so") - 1) : "lib" + name;
  }
  const std::string name = argument.role == Role::LinkInput ? fs::path(*argument.value).filename() : "";
  return contains(name, ".so") ? name.substr(0, name.find(".so")) : "";
}

bool names_run_path(const CommandRecord& link) {
  return std::ranges::any_of(as_linker_words(link.argv), [](const std::string& word) {
    return starts_with_any(word, {"-rpath", "--rpath", "-R/"}) && !contains(word, "rpath-link");
  });
}

bool makes_library(const CommandRecord& link) {
  return std::ranges::any_of(as_linker_words(link.argv), [](const std::string& word) {
    return word == "-shared" || word == "--shared" || word == "-Bshareable";
  });
}

bool is_among(const Argument& argument, const Strings& needed_libraries) {
  const std::string library = library_of(argument);
  return !library.empty() && std::ranges::any_of(needed_libraries, [&](const std::string& needed) {
    return needed.starts_with(library + ".") || needed.starts_with(library + "-");
  });
}

}  // namespace

Step Rewriter::start_link(const Advice& advice) const {
  const Treatment treatment = advice.treatment;
  Step step = start(CommandKind::Link, treatment, has_lto(treatment) ? config_.link_defaults : Strings());
  CommandRecord& record = step.record;
  // Under --as-needed, lld drops a library that only another library uses, or only code that LTO removed.
  const bool drops_libraries = has_lto(treatment) && contains(join(given_, " "), "-as-needed");
  auto unit = units_.begin();
  for (Argument argument : call_.arguments) {
    const bool keeps_linker = !has_lto(treatment) && chooses_linker(argument.flag);
    if ((is_dropped(argument, treatment) && !keeps_linker) || argument.role == Role::Dependency) continue;
    if (argument.is_compiled()) {
      const std::string& object = (unit++)->object;
      // A header among a link's inputs, as "cc $^" gives, makes nothing to link.
      if (argument.role == Role::Header) continue;
      argument = {Role::LinkInput, "", object};
    }
    if (const std::string& word = argument.value.value_or(argument.flag);
        contains(word, "--dependency-file="))
      step.depfile = absolute(word.substr(word.rfind('=') + 1));
    const bool must_stay = drops_libraries && is_among(argument, advice.needed_libraries);
    if (must_stay) record.argv.emplace_back("-Wl,--push-state,--no-as-needed");
    if (argument.flag.starts_with("-Wl,")) {
      append(record.argv, spelling_.linker_flag(argument.flag));
    } else {
      argument.render(record.argv);
    }
    if (must_stay) record.argv.emplace_back("-Wl,--pop-state");
    if (argument.role == Role::LinkInput) step.inputs.emplace_back(*argument.value);
  }
  record.output = absolute(call_.output());
  record.keys = {key_of_link(tree_, record.output)};
  record.why = advice.why;
  for (const Argument& argument : call_.arguments) {
    if (argument.role == Role::Flag || !library_of(argument).empty()) argument.render(record.given);
  }
  record.first_appended = record.argv.size();
  step.named_files = files_named(record.argv, directory_);
  step.may_be_kept = may_be_cached(call_);
  step.product = call_.output();
  return step;
}

Step Rewriter::plain_link() const {
  Step step = start_link({.treatment = Treatment::Plain});
  if (!units_.empty()) step.record.argv.emplace_back("-Qunused-arguments");
  return step;
}

Step Rewriter::changed_link(const Advice& advice, Level level) const {
  Step step = start_link(advice);
  CommandRecord& record = step.record;
  record.argv.emplace_back("-Qunused-arguments");
  if (is_partial_link(record)) {
    // The final link takes the profile runtime, once.
    record.argv.emplace_back("-noprofilelib");
  } else if (call_.last("-m32") == nullptr && call_.last("-mx32") == nullptr) {
    append(record.argv, config_.runtime_flags);
    const bool is_static = call_.last("-static") != nullptr || call_.last("-static-pie") != nullptr;
    if (!makes_library(record) && !is_static) append(record.argv, config_.program_flags);
  }
  if (!has_lto(advice.treatment)) {
    append(record.argv, config_.own_linker_flags);
    return step;
  }

  if (step.may_be_kept && !config_.cache.empty()) {
    step.backend_folder = tree_.scratch() / (call_id_ + ".thinlto");
    step.backend_group = backend_group(step, config_);
  }
  // Empty, it turns the project's own cache off too.
  append(record.argv, {"-Xlinker", "--thinlto-cache-dir=" + step.backend_folder.string()});
  append(record.argv, {"-fuse-ld=lld", "--ld-path=" + config_.linker});
  // GNU ld reads this variable, and lld does not.
  if (const std::string run_path = environment_value("LD_RUN_PATH");
      !run_path.empty() && !names_run_path(record))
    append(record.argv, {"-Xlinker", "-rpath=" + run_path});
  if (advice.executable_stack) record.argv.emplace_back("-Wl,-z,execstack");
  // Projects leave -O off a link, or get it wrong there, because without LTO it does not matter.
  if (record.level.empty() || (level.of_own_objects && link_level(record.level) != level.value)) {
    record.level = "-O" + std::to_string(level.value);
    record.argv.push_back(record.level);
  }
  append(record.argv, config_.link_flags);
  if (makes_library(record)) append(record.argv, config_.library_flags);
  if (contains(join(given_, " "), "thinlto-distributor=")) append(record.argv, config_.distributed_flags);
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
