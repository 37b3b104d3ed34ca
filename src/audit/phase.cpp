#include "phase.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace pgoloop::audit {
namespace {

using shim::CommandRecord;

bool mentions(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

// Reports, and passes that run in one phase only.
bool belongs_to_one_phase(std::string_view name) {
  return name != "sample-profile-use-preinliner" &&
         mentions(name, {"preinline", "annotate-", "remark", "print", "-stats", "-coverage", "warn", "verify",
                         "sample-profile-file", "sample-profile-remove-probe"});
}

// The value of `word` if it is `--name=VALUE`, with one dash or two.
std::optional<std::string> value_after(std::string_view word,
                                       std::initializer_list<std::string_view> prefixes) {
  word.remove_prefix(word.starts_with("--") ? 1 : 0);
  for (const std::string_view prefix : prefixes) {
    if (word.starts_with(prefix)) return std::string(word.substr(prefix.size()));
  }
  return std::nullopt;
}

// "-mllvm", "-x" becomes "-mllvm=-x", so that each setting is one word.
Strings with_values_joined(const Strings& words) {
  Strings joined;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto rest =
        value_after(words[i], {"-mllvm", "-plugin-opt", "-lto-sample-profile", "-lto-cs-profile-file"});
    joined.push_back(words[i]);
    if (rest == "" && i + 1 < words.size()) joined.back() += "=" + words[++i];
  }
  return joined;
}

std::string origin_of(const CommandRecord& command, std::initializer_list<std::string_view> marks) {
  for (std::size_t i = command.argv.size(); i-- > 1;) {
    if (mentions(command.argv[i], marks))
      return i >= command.first_appended ? "pgoloop's options" : "the project's own flags";
  }
  return "the clang driver, or a file that it or the linker read";
}

std::string meaning_of(const std::string& value) {
  const llvm::StringRef text(value);
  if (text.empty() || text.equals_insensitive("true")) return "1";
  if (text.equals_insensitive("false")) return "0";
  if (std::uint64_t number = 0; !text.getAsInteger(0, number)) return std::to_string(number);
  if (double number = 0; !text.getAsDouble(number)) return fmt::format("{}", number);
  return value;
}

}  // namespace

bool is_loader_option(std::string_view name) {
  return !belongs_to_one_phase(name) && !name.starts_with("memprof-") &&
         mentions(name, {"sample-profile", "sample-loader", "profile-sample", "salvage-", "-profiled-",
                         "-cg-matching", "func-profile-similarity", "profile-accurate-for",
                         "profile-symbol-list", "partial-profile", "overwrite-existing-weights",
                         "update-pseudo-probe", "generate-merged-base-profiles", "flattened-profile-used",
                         "iterative-bfi", "profile-isfs", "enable-fs-discriminator"});
}

bool is_inliner_option(std::string_view name) {
  // Other passes also "inline" things, such as checks and library calls.
  const bool of_another_pass =
      mentions(name, {"san-", "sanitizer", "scev-", "memchr", "strncmp", "dwarf-", "combiner-", "libcall",
                      "memprof-", "openmp-", "polly-", "x86-", "hexagon-"});
  return !belongs_to_one_phase(name) && !of_another_pass && !is_loader_option(name) &&
         mentions(name, {"inlin", "callsite-threshold", "callsite-rel-freq", "profile-summary-",
                         "gep-const-evaluation"});
}

std::string version_of(const fs::path& file) {
  std::error_code missing;
  return fmt::format("{} {} {}", file.string(), fs::file_size(file, missing),
                     fs::last_write_time(file, missing).time_since_epoch().count());
}

Setting PhaseReader::file_setting(const CommandRecord& command, const std::string& path) {
  const fs::path file = fs::path(command.directory) / path;
  if (!fs::is_regular_file(file)) return {path, path + " (missing)"};
  const auto [entry, is_new] = hashes_.try_emplace(version_of(file));
  if (is_new) entry->second = hash_file(file);
  return {entry->second.hex,
          fmt::format("{} (content {:.8})", display_path(file.lexically_normal()), entry->second.hex)};
}

void PhaseReader::set_profile(Phase& phase, const CommandRecord& command, const std::string& path,
                              bool sampled) {
  phase.profile = file_setting(command, path);
  phase.profile->origin = origin_of(command, {path, "-fprofile-use"});
  phase.profile_is_sampled = sampled;
  const auto [kind, is_new] = kinds_.try_emplace(phase.profile->meaning);
  if (is_new) kind->second = kind_of_(command.argv.front(), fs::path(command.directory) / path);
  phase.profile_kind = kind->second;
}

void PhaseReader::add_options(Phase& phase, const CommandRecord& command, const Strings& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i].substr(std::min(words[i].find_first_not_of('-'), words[i].size()));
    // The value may be the next word: -mllvm -inline-threshold -mllvm 300.
    const std::string next = i + 1 < words.size() ? words[i + 1] : "-";
    const bool value_follows = !next.starts_with('-') || next.find_first_of("0123456789") == 1;
    if (!contains(word, "=") && value_follows) word += "=" + words[++i];
    const std::string name = word.substr(0, word.find('='));
    if (!is_loader_option(name) && !is_inliner_option(name)) continue;
    const std::string value = word.substr(std::min(name.size() + 1, word.size()));
    const bool names_file = name.ends_with("-replay") || name.ends_with("-file");
    Setting setting = names_file ? file_setting(command, value)
                                 : Setting{meaning_of(value), value.empty() ? "true" : value};
    setting.origin = origin_of(
        command, {name, name == "sample-profile-remapping-file" ? "-fprofile-remapping-file" : name});
    phase.options[name] = std::move(setting);
  }
}

Phase PhaseReader::compile(const CommandRecord& command) {
  Phase phase{.level_origin = origin_of(command, {"-O"})};
  Strings options;
  for (const std::string& word : with_values_joined(expander_.compile(command))) {
    phase.lto |= word.starts_with("-flto=");
    phase.probes |= word == "-fpseudo-probe-for-profiling";
    phase.cs_generate |= word == "-fprofile-instrument=csllvm";
    if (word.starts_with("-O")) phase.level = shim::link_level(word);
    if (const auto path = value_after(word, {"-fprofile-sample-use="}))
      set_profile(phase, command, *path, true);
    if (const auto path = value_after(word, {"-fprofile-instrument-use-path="}))
      set_profile(phase, command, *path, false);
    if (const auto path = value_after(word, {"-fprofile-remapping-file="}))
      options.push_back("-sample-profile-remapping-file=" + *path);
    if (const auto option = value_after(word, {"-mllvm="})) options.push_back(*option);
  }
  add_options(phase, command, options);
  return phase;
}

Phase PhaseReader::link(const CommandRecord& command, const Strings& linker_arguments) {
  Phase phase{.level = 2, .level_origin = "the linker's default"};
  Strings plugin_options;
  Strings llvm_options;
  std::optional<std::string> sample_profile;
  std::optional<std::string> cs_profile;
  CommandRecord backend{.directory = command.directory, .argv = {command.argv.front()}};
  for (const std::string& word : with_values_joined(linker_arguments)) {
    phase.lto |= value_after(word, {"-plugin-opt=mcpu=", "-plugin-opt=thinlto"}).has_value();
    phase.distributed |= !value_after(word, {"-thinlto-distributor="}).value_or("").empty();
    phase.cs_generate |=
        value_after(word, {"-plugin-opt=cs-profile-generate", "-lto-cs-profile-generate"}).has_value();
    if (const auto level = value_after(word, {"-plugin-opt=O", "-lto-O"})) {
      phase.level = shim::link_level("-O" + *level);
      phase.level_origin = origin_of(command, {"-O", "-plugin-opt=O"});
    }
    if (auto path = value_after(word, {"-plugin-opt=sample-profile=", "-lto-sample-profile="}))
      sample_profile = path;
    if (auto path = value_after(word, {"-plugin-opt=cs-profile-path=", "-lto-cs-profile-file="}))
      cs_profile = path;
    if (const auto option = value_after(word, {"-plugin-opt=-"})) plugin_options.push_back("-" + *option);
    if (const auto option = value_after(word, {"-mllvm="})) llvm_options.push_back(*option);
    if (const auto compiler = value_after(word, {"-thinlto-remote-compiler="}))
      backend.argv.front() = *compiler;
    if (const auto argument = value_after(word, {"-thinlto-remote-compiler-arg="}))
      backend.argv.push_back(*argument);
  }
  if (sample_profile) set_profile(phase, command, *sample_profile, true);
  if (!phase.distributed) {
    if (cs_profile && !sample_profile && !phase.cs_generate) set_profile(phase, command, *cs_profile, false);
    // -mllvm wins wherever it stands.
    add_options(phase, command, plugin_options);
    add_options(phase, command, llvm_options);
    return phase;
  }
  // The backends are clang. They get the sample profile, but none of the linker's LLVM options and
  // nothing context-sensitive.
  if (sample_profile) backend.argv.push_back("-fprofile-sample-use=" + *sample_profile);
  backend.first_appended = backend.argv.size();
  phase.options = compile(backend).options;
  for (auto& [name, setting] : phase.options) setting.origin = origin_of(command, {name});
  phase.cs_generate = false;
  return phase;
}

}  // namespace pgoloop::audit
