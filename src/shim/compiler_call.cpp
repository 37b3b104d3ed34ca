#include "pgoloop/shim/compiler_call.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace pgoloop::shim {
namespace {

using Words = std::initializer_list<std::string_view>;
constexpr int max_response_depth = 20;

bool is_one_of(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

bool takes_separate_value(std::string_view flag) {
  return is_one_of(flag, {"-D",
                          "-U",
                          "-L",
                          "-l",
                          "-B",
                          "-F",
                          "-T",
                          "-u",
                          "-e",
                          "-z",
                          "-arch",
                          "-target",
                          "-mllvm",
                          "-include-pch",
                          "-iprefix",
                          "-iwithprefix",
                          "-iwithprefixbefore",
                          "-isysroot",
                          "-isystem-after",
                          "-ivfsoverlay",
                          "-cxx-isystem",
                          "-rpath",
                          "-resource-dir",
                          "-MJ",
                          "--sysroot",
                          "--param",
                          "--config",
                          "--serialize-diagnostics",
                          "-dumpdir",
                          "-serialize-diagnostics",
                          "-ffile-compilation-dir",
                          "-fdebug-compilation-dir"}) ||
         (flag.starts_with("-X") && flag.size() > 2 && !contains(flag, "="));
}

bool ends_before_code(std::string_view flag) {
  return is_one_of(flag,
                   {"-E", "-S", "-M", "-MM", "-fsyntax-only", "-emit-llvm", "-emit-ast", "--analyze", "-###",
                    "--version", "--help", "-help", "-cc1", "-cc1as", "-dumpversion", "-dumpmachine"}) ||
         flag.starts_with("-print-") || flag.starts_with("--print-");
}

Role role_of_input(const fs::path& file, std::string_view language) {
  if (language.ends_with("header")) return Role::Header;
  if (!language.empty()) return language.starts_with("assembler") ? Role::Assembly : Role::Source;
  const std::string extension = file.extension();
  if (is_one_of(extension, {".c", ".cc", ".cp", ".cpp", ".cxx",  ".c++", ".C",    ".CC",   ".CPP", ".CXX",
                            ".i", ".ii", ".m",  ".mm",  ".cppm", ".ccm", ".cxxm", ".c++m", ".pcm", ".ll"})) {
    return Role::Source;
  }
  if (is_one_of(extension, {".s", ".S"})) return Role::Assembly;
  return is_one_of(extension, {".h", ".hh", ".hpp", ".hxx", ".H"}) ? Role::Header : Role::LinkInput;
}

// Flags whose value may be joined or separate.
std::optional<Argument> match_valued(std::string_view word) {
  static constexpr std::pair<std::string_view, Role> valued[] = {{"-o", Role::Output},
                                                                 {"-I", Role::IncludePath},
                                                                 {"-isystem", Role::IncludePath},
                                                                 {"-iquote", Role::IncludePath},
                                                                 {"-idirafter", Role::IncludePath},
                                                                 {"-include", Role::IncludePath},
                                                                 {"-imacros", Role::IncludePath},
                                                                 {"-MF", Role::Dependency},
                                                                 {"-MT", Role::Dependency},
                                                                 {"-MQ", Role::Dependency},
                                                                 {"-x", Role::Flag}};
  if (takes_separate_value(word)) return Argument{.flag = std::string(word)};
  if (word.starts_with("-obj") && word.find('.') == std::string_view::npos) return std::nullopt;
  for (const auto& [flag, role] : valued) {
    if (!word.starts_with(flag)) continue;
    Argument argument{.role = role, .flag = std::string(flag)};
    if (word.size() > flag.size()) argument.value = word.substr(flag.size());
    return argument;
  }
  return std::nullopt;
}

void expand_into(Strings& expanded, const Strings& arguments, const fs::path& directory, int depth) {
  for (const std::string& argument : arguments) {
    std::error_code unreadable;
    if (depth < max_response_depth && argument.starts_with('@') &&
        fs::is_regular_file(directory / argument.substr(1), unreadable)) {
      expand_into(expanded, split_command_line(read_file(directory / argument.substr(1))), directory,
                  depth + 1);
    } else {
      expanded.push_back(argument);
    }
  }
}

}  // namespace

void Argument::render(Strings& argv) const {
  if (!flag.empty()) argv.push_back(flag);
  if (value) argv.push_back(*value);
}

bool CompilerCall::is_check(const std::string& place) const {
  if (action == Action::Other || output() == "/dev/null" || output() == "-") return true;
  for (const char* mark : {"CMakeFiles/CMakeTmp", "CMakeFiles/CMakeScratch", "/CompilerId", "cmTC_",
                           "/_CMakeLTOTest", "meson-private"}) {
    if (contains(place, mark) || contains(output(), mark)) return true;
  }
  // Clang refuses this, and its message should be the one that the build sees.
  if (action == Action::Compile && has(Role::Output) &&
      std::ranges::count_if(arguments, &Argument::is_compiled) > 1)
    return true;
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    return argument.flag.empty() && fs::path(*argument.value).stem() == "conftest";
  });
}

std::string CompilerCall::output() const {
  const Argument* given = last(Role::Output);
  return given != nullptr ? given->value.value_or("") : "a.out";
}

std::string CompilerCall::object_of(const Argument& input) const {
  if (has(Role::Output)) return output();
  if (input.role == Role::Header) return *input.value + ".pch";
  return fs::path(*input.value).filename().replace_extension(last("--precompile") != nullptr ? ".pcm" : ".o");
}

bool CompilerCall::has(Role role) const {
  return last(role) != nullptr;
}

const Argument* CompilerCall::last(Role role) const {
  const auto found = std::ranges::find(arguments.rbegin(), arguments.rend(), role, &Argument::role);
  return found == arguments.rend() ? nullptr : &*found;
}

const Argument* CompilerCall::last(std::string_view flag) const {
  const auto found = std::ranges::find(arguments.rbegin(), arguments.rend(), flag, &Argument::flag);
  return found == arguments.rend() ? nullptr : &*found;
}

CompilerCall parse_call(const Strings& arguments) {
  CompilerCall call;
  std::string language;
  bool produces_code = true;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word.empty()) continue;
    if (word == "-" || !word.starts_with('-')) {
      call.arguments.push_back({role_of_input(word, language), "", word, language});
    } else if (word == "-c") {
      call.action = Action::Compile;
    } else if (auto valued = match_valued(word)) {
      if (!valued->value && i + 1 < arguments.size()) valued->value = arguments[++i];
      produces_code &= valued->value.has_value();
      if (valued->flag == "-x") {
        language = valued->value == "none" ? "" : valued->value.value_or("");
      } else {
        call.arguments.push_back(std::move(*valued));
      }
    } else if (word.starts_with("-Wp,-MD,") || word.starts_with("-Wp,-MMD,")) {
      call.arguments.push_back({Role::Dependency, "-MD"});
      call.arguments.push_back({Role::Dependency, "-MF", word.substr(word.find(',', 4) + 1)});
    } else if (is_one_of(word, {"-MD", "-MMD", "-MP"})) {
      call.arguments.push_back({Role::Dependency, word});
    } else {
      produces_code &= !ends_before_code(word);
      if (word == "--precompile") call.action = Action::Compile;
      call.arguments.push_back(
          {word.starts_with("-O") && !word.starts_with("-Obj") ? Role::Level : Role::Flag, word});
    }
  }
  const bool compiles = call.has(Role::Source) || call.has(Role::Assembly) || call.has(Role::Header);
  const bool feeds_linker = std::ranges::any_of(call.arguments, [](const Argument& argument) {
    return argument.role == Role::LinkInput || argument.flag == "-Xlinker" ||
           argument.flag.starts_with("-Wl,") || argument.flag.starts_with("-l");
  });
  if (call.has(Role::Header) && !call.has(Role::Source) && !call.has(Role::LinkInput))
    call.action = Action::Compile;
  if (!produces_code || !(compiles || (call.action == Action::Link && feeds_linker)))
    call.action = Action::Other;
  return call;
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

bool chooses_linker(std::string_view flag) {
  return starts_with_any(flag, {"-fuse-ld=", "--ld-path="});
}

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

Strings split_command_line(std::string_view text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

Strings expand_response_files(const Strings& arguments, const fs::path& directory) {
  Strings expanded;
  expand_into(expanded, arguments, directory, 0);
  return expanded;
}

std::string first_error(const std::string& printed) {
  constexpr std::size_t max_columns = 200;
  const Strings lines = split(without_colours(printed), '\n');
  for (const std::string& line : lines) {
    if (contains(line, "error: ") && !contains(line, "linker command failed"))
      return printable(line.substr(line.find("error: "), max_columns));
  }
  for (const std::string& line : lines) {
    if (contains(line, "not found") || contains(line, "No such file") || contains(line, "*** "))
      return printable(trim(line).substr(0, max_columns));
  }
  return lines.empty() ? "no message" : printable(trim(lines.front()).substr(0, max_columns));
}

bool names_machine_fault(std::string_view printed) {
  constexpr std::array faults = {"No space left",
                                 "Disk quota exceeded",
                                 "Input/output error",
                                 "Cannot allocate memory",
                                 "out of memory",
                                 "Too many open files",
                                 "Resource temporarily unavailable"};
  return std::ranges::any_of(faults, [&](const char* fault) { return contains(printed, fault); });
}

int link_level(std::string_view level_flag) {
  if (is_one_of(level_flag, {"", "-O0"})) return 0;
  if (is_one_of(level_flag, {"-O", "-O1", "-Og"})) return 1;
  return is_one_of(level_flag, {"-O2", "-Os", "-Oz"}) ? 2 : 3;
}

Strings parse_depfile(std::string_view text) {
  Strings files;
  std::string word;
  bool in_targets = true;
  const auto end_word = [&] {
    if (!in_targets && !word.empty()) files.push_back(word);
    word.clear();
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\n';
    if (c == '\\' && next == '\n') {
      end_word();
      ++i;
    } else if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      word += text[++i];
    } else if (in_targets && c == ':' && (next == ' ' || next == '\n')) {
      end_word();
      in_targets = false;
    } else if (c == ' ' || c == '\t' || c == '\n') {
      end_word();
      in_targets |= c == '\n';
    } else {
      word += c;
    }
  }
  end_word();
  return files;
}

}  // namespace pgoloop::shim
