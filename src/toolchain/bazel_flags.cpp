// The option set in Bazel's terms. Its postlink is a clang action, which --copt reaches and
// --linkopt does not.
#include "pgoloop/toolchain/bazel_flags.hpp"

#include <llvm/ADT/StringRef.h>

namespace pgoloop {
namespace {

void add_each(Strings& flags, const std::string& option, const Strings& values) {
  for (const std::string& value : values) flags.push_back(option + "=" + value);
}

// Bazel's own features write these.
bool is_native(const std::string& flag) {
  return flag.starts_with("-flto") || flag.starts_with("-fprofile-") || flag == "-fcs-profile-generate";
}

// As the module's own files must call it. Nothing if the module does not depend on it.
std::optional<std::string> name_of_rules_cc(const std::string& module_text) {
  std::string code;
  for (const std::string& line : split(module_text, '\n')) code += line.substr(0, line.find('#'));
  std::erase_if(code, [](unsigned char c) { return std::isspace(c) != 0; });
  for (const std::string& call : split(replace_all(code, "'", "\""), ')')) {
    const bool is_the_rules = contains(call, R"((name="rules_cc")") || contains(call, R"(,name="rules_cc")");
    if (!contains(call, "bazel_dep(") || !is_the_rules) continue;
    const llvm::StringRef renamed = llvm::StringRef(call).split("repo_name=\"").second.split('"').first;
    return renamed.empty() ? "rules_cc" : renamed.str();
  }
  return std::nullopt;
}

}  // namespace

bool is_recording_flag(const std::string& flag) {
  return contains(flag, "optimization-record") || flag == "-fdiagnostics-show-hotness";
}

Strings bazel_flags(const OptionSet& options, const BazelPlaces& places) {
  Strings flags = {"--compilation_mode=opt",
                   options.lto == Lto::None ? "--features=-thin_lto" : "--features=thin_lto"};
  // The directory is never used: LLVM_PROFILE_FILE overrides it.
  if (options.instrumentation == Instrumentation::Ir) flags.emplace_back("--fdo_instrument=pgo");
  if (options.instrumentation == Instrumentation::ContextSensitive)
    flags.emplace_back("--cs_fdo_instrument=pgo");
  if (const auto& profile = options.profile) {
    flags.push_back("--fdo_optimize=" + places.package + ":" +
                    bazel_profile_name(places.name, profile->kind));
    if (profile->kind == ProfileKind::ContextSensitiveIr)
      flags.push_back("--cs_fdo_profile=" + places.package + ":" + places.name + "_cs");
    // Bazel makes the profile an input of the backend, but does not tell it so.
    if (is_sampled(profile->kind) && options.lto != Lto::None) {
      flags.push_back("--ltobackendopt=-fprofile-sample-use=" + places.staged_in + "/" +
                      bazel_profile_name(places.name, profile->kind));
    }
  }

  OptionSet shared = options;
  shared.replay = {};
  Strings compile = shared.prelink_flags();
  std::erase_if(compile, [](const std::string& flag) { return is_native(flag) || is_recording_flag(flag); });
  append(compile, {"-Qunused-arguments", "-Wno-ignored-optimization-argument"});
  const bool needs_lines = options.anchors != SampleAnchors::None || options.record_inlines;
  if (needs_lines && !places.has_debug_info) compile.emplace_back("-gline-tables-only");
  add_each(flags, "--copt", compile);
  for (const std::string& option : options.replay.prelink_options)
    flags.push_back("--per_file_copt=.*@-mllvm," + option);
  for (const std::string& option : options.replay.postlink_options)
    add_each(flags, "--ltobackendopt", {"-mllvm", option});
  // The index step decides what is imported.
  for (const LlvmOption& option : options.llvm)
    add_each(flags, "--ltoindexopt", {"-Xlinker", "-mllvm=" + option.spelled()});

  flags.emplace_back("--linkopt=-Wl,--build-id=sha1");
  for (const std::string& option : options.linker_options) flags.push_back("--linkopt=-Wl," + option);
  add_each(flags, "--linkopt", options.program_flags());
  add_each(flags, "--linkopt", options.library_flags());
  if (options.profile) flags.emplace_back("--linkopt=-Wl,-z,keep-text-section-prefix");
  if (options.anchors != SampleAnchors::None) flags.emplace_back("--strip=never");
  return flags;
}

std::string bazel_profile_name(const std::string& name, ProfileKind kind) {
  return name + (is_sampled(kind) ? ".afdo" : ".profdata");
}

std::string bazel_package_text(const std::string& name, std::optional<ProfileKind> kind,
                               const std::string& module_text) {
  std::string text = "# Written by 'pgoloop', for the profile beside it.\n";
  if (kind == ProfileKind::ContextSensitiveIr) {
    // Since Bazel 9 the rule is not built in.
    if (const auto rules = name_of_rules_cc(module_text))
      text += "\nload(\"@" + *rules + "//cc:defs.bzl\", \"fdo_profile\")\n";
    text += "\nfdo_profile(\n    name = \"" + name + "_cs\",\n    profile = \"" +
            bazel_profile_name(name, *kind) + "\",\n)\n";
  }
  return text + "\nexports_files(glob([\"*\"]))\n";
}

}  // namespace pgoloop
