#include "cutting.hpp"

#include <algorithm>

namespace pgoloop::shim {
namespace {

// What follows -Xclang counts as a flag too.
std::string_view flag_of(const Argument& argument) {
  const bool is_forwarded = argument.flag == "-Xclang" && argument.value;
  return is_forwarded ? *argument.value : argument.flag;
}

bool needs_one_process(const Argument& argument) {
  const std::string_view flag = flag_of(argument);
  const bool writes_another_file = starts_with_any(flag, {"-gsplit-dwarf",
                                                          "--coverage",
                                                          "-coverage",
                                                          "-ftest-coverage",
                                                          "-fprofile-arcs",
                                                          "-save-temps",
                                                          "--save-temps",
                                                          "-save-stats",
                                                          "-ftime-",
                                                          "-fproc-stat",
                                                          "-fstack-usage",
                                                          "-MJ",
                                                          "--serialize-diagnostics",
                                                          "-serialize-diagnostics",
                                                          "-fthin-link-bitcode",
                                                          "-fmodule",
                                                          "--precompile",
                                                          "-fsave-optimization-record",
                                                          "-foptimization-record",
                                                          "-emit-"});
  const bool joins_front_and_back = starts_with_any(
      flag, {"-fsanitize", "-fxray", "-fopenmp-targets", "--offload", "-fembed-bitcode", "-fprofile-",
             "-fmemory-profile", "-fwhole-program-vtables", "-fsplit-lto-unit", "-funified-lto", "-ffat-lto",
             "-fenable-matrix", "-disable-llvm", "-fno-integrated-as", "-no-integrated-as"});
  const bool shows_command_line =
      starts_with_any(flag, {"-frecord-", "-grecord-", "-Rpass"}) || flag == "-v" || flag == "--verbose";
  return writes_another_file || joins_front_and_back || shows_command_line;
}

bool is_c_or_cxx(const Argument& input) {
  if (!input.language.empty()) return input.language == "c" || input.language == "c++";
  const std::string extension = fs::path(*input.value).extension();
  // Objective-C's and modules' extensions end in "m".
  return !extension.ends_with('m') && extension != ".ll";
}

}  // namespace

bool may_be_cached(const CompilerCall& call) {
  return std::ranges::none_of(call.arguments, [](const Argument& argument) {
    const std::string words = argument.flag + " " + argument.value.value_or("");
    const bool loads_code = starts_with_any(flag_of(argument), {"-fplugin", "-fpass-plugin", "-load"}) ||
                            contains(words, "load-pass-plugin") || contains(words, "thinlto-distributor");
    const bool reads_standard_input = argument.flag.empty() && argument.value == "-";
    // A precompiled header holds the times of its files.
    const bool is_precompiled = argument.role == Role::Header || argument.flag == "--precompile";
    const bool is_random = contains(words, "build-id=uuid") || contains(words, "shuffle-sections");
    return loads_code || reads_standard_input || is_precompiled || is_random;
  });
}

bool may_be_cut(const CompilerCall& call, const Argument& input) {
  return input.role == Role::Source && is_c_or_cxx(input) && may_be_cached(call) &&
         std::ranges::none_of(call.arguments, needs_one_process);
}

bool may_be_cut_for_machine_code(const CompilerCall& call, const Argument& input) {
  // The code generator takes these from the language's options, which a back half lacks.
  const auto is_language_option = [](const Argument& argument) {
    return starts_with_any(argument.flag, {"-Ofast", "-ffast-math", "-ffp-", "-funsafe-math", "-ffinite-math",
                                           "-mthread-model", "-fsjlj-", "-fseh-", "-fwasm-"});
  };
  return may_be_cut(call, input) && std::ranges::none_of(call.arguments, is_language_option);
}

bool is_for_preprocessor(const Argument& argument) {
  return argument.role == Role::IncludePath || argument.role == Role::Dependency ||
         starts_with_any(argument.flag, {"-D", "-U", "-Wp,", "-include-pch"}) || argument.flag == "-H";
}

}  // namespace pgoloop::shim
