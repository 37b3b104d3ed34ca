#include "fragments.hpp"

#include "bazel_workspace.hpp"

#include <fmt/core.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/bazel_flags.hpp"

namespace pgoloop::buildsys {
namespace {

constexpr const char* profile_mark = "@PROFILE@";

constexpr const char* prepare_script = R"sh(# prepare.sh CLANG TEXT_PROFILE SOURCE_PREFIX BUILD_PREFIX OUTPUT
# Static functions are named by their file's path, so the profile must spell it as this build does.
set -e
SOURCE=$3 BUILD=$4 awk '
  sub(/^@SOURCE@/, "") { $0 = ENVIRON["SOURCE"] $0 }
  sub(/^@BUILD@/, "") { $0 = ENVIRON["BUILD"] $0 }
  { print }' "$2" >"$5.txt"
"$("$1" -print-prog-name=llvm-profdata)" merge "$5.txt" -o "$5"
)sh";

// CMake's language, its runner of link commands and the shell all read this alike.
std::string double_quoted(std::string text) {
  for (const std::string special : {"\\", "\"", "$", "`"}) text = replace_all(text, special, "\\" + special);
  return '"' + text + '"';
}

// One word of a "SHELL:" option. CMake reads it as a quoted argument, then as a generator expression, and
// then as a shell would, so it is escaped in the opposite order.
std::string cmake_word(const std::string& flag) {
  std::string word;
  for (const char c : flag) {
    if (c == '>') {
      word += "$<ANGLE-R>";
    } else if (c == ';') {
      word += "\\;";
    } else if (c == '\\' || c == '"') {
      word += R"(\\\)" + std::string(1, c);
    } else if (c == '$') {
      // Alone, it could start a variable or an expression.
      word += "$<1:$>";
    } else {
      word += c;
    }
  }
  const bool needs_quotes = word != flag || shell_quote(flag) != flag || contains(flag, profile_mark);
  return needs_quotes ? R"(\")" + replace_all(word, profile_mark, "${pgo_profile}") + R"(\")" : word;
}

std::string cmake_link_variable(const std::string& kind, const Strings& flags) {
  if (flags.empty()) return "";
  return fmt::format("string(APPEND CMAKE_{}_LINKER_FLAGS {})\n", kind,
                     double_quoted(" " + join(flags, " ")));
}

class Writer {
 public:
  explicit Writer(const FragmentRequest& request)
      : request_(request), options_(request.options), sampled_(is_sampled(options_.profile->kind)) {
    options_.profile->file = profile_mark;
    fragment_.profile_file = request.name + (sampled_ ? ".prof" : ".profdata");
  }

  Fragment bazel() {
    require_one_kind_of_link();
    BazelPlaces places{"//" + request_.directory.string(), request_.name};
    const std::optional<std::string> staged_in =
        sampled_ ? place_of_bazel_s_samples(request_) : places.staged_in;
    places.staged_in = staged_in.value_or(places.staged_in);
    fragment_.profile_file = bazel_profile_name(request_.name, options_.profile->kind);
    std::string text;
    for (const std::string& flag : bazel_flags(options_, places))
      text += fmt::format("build:{} {}\n", request_.name, shell_quote(flag));
    fragment_.files["BUILD"] = bazel_package_text(request_.name, options_.profile->kind,
                                                  module_text(request_.project / request_.settings.source));
    std::string usage = "add 'import %workspace%/{}' to .bazelrc, and build with --config=" + request_.name;
    if (!staged_in)
      usage +=
          "; Bazel could not be asked where it puts the profile, so the path in --ltobackendopt is that of a "
          "WORKSPACE";
    return finish(request_.name + ".bazelrc", usage, text);
  }

  Fragment cmake() {
    const auto list = [](const Strings& flags) {
      Strings words;
      for (const std::string& flag : flags) words.push_back(cmake_word(flag));
      return join(words, " ");
    };
    use_marks();
    std::string text = fmt::format(R"cmake(include_guard(GLOBAL)
get_filename_component(pgo_source "${{CMAKE_CURRENT_LIST_DIR}}/{}" ABSOLUTE)
set(pgo_input "${{CMAKE_CURRENT_LIST_DIR}}/{}")
# Named by its content, so that a new profile rebuilds everything.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${{pgo_input}}")
file(SHA1 "${{pgo_input}}" pgo_hash)
set(pgo_profile "${{CMAKE_BINARY_DIR}}/${{pgo_hash}}.prof")
)cmake",
                                   up_to_top(), fragment_.profile_file);
    text += sampled_ ? R"cmake(configure_file("${pgo_input}" "${pgo_profile}" COPYONLY)
add_compile_options("-ffile-prefix-map=${pgo_source}/=" "-ffile-prefix-map=${CMAKE_BINARY_DIR}/=build/")
# In front, so that the project's own -g wins.
string(PREPEND CMAKE_C_FLAGS "-gline-tables-only ")
string(PREPEND CMAKE_CXX_FLAGS "-gline-tables-only ")
)cmake"
                     : R"cmake(set(pgo_compilers ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})
list(GET pgo_compilers 0 pgo_clang)
execute_process(COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/prepare.sh" "${pgo_clang}" "${pgo_input}"
                "${pgo_source}/" "${CMAKE_BINARY_DIR}/" "${pgo_profile}" COMMAND_ERROR_IS_FATAL ANY)
)cmake";
    text += fmt::format("add_compile_options(\"$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:{}>\")\n",
                        list(options_.prelink_flags()));
    text += take_options_with_dollars();
    text += fmt::format("add_link_options(\"SHELL:{}\")\n", list(link_flags()));
    text += cmake_link_variable("EXE", options_.program_flags());
    text += cmake_link_variable("SHARED", options_.library_flags());
    return finish(request_.name + ".cmake", "add 'include({})' after project()", text);
  }

  Fragment meson() {
    const auto list = [](const Strings& flags) {
      std::string text;
      for (const std::string& flag : flags) {
        const std::string quoted = "'" + replace_all(replace_all(flag, "\\", "\\\\"), "'", "\\'") + "'";
        text += "  " + replace_all(quoted, profile_mark + std::string("'"), "' + pgo_profile") + ",\n";
      }
      return text;
    };
    use_marks();
    std::string text = fmt::format(R"meson(pgo_input = meson.current_source_dir() / '{}'
# Named by its content, so that a new profile rebuilds everything.
pgo_profile = meson.current_build_dir() / import('fs').hash(pgo_input, 'sha1') + '.prof'
pgo_source = run_command('realpath', '--relative-to', meson.global_build_root(), meson.project_source_root(),
                         check: true).stdout().strip() + '/'
)meson",
                                   fragment_.profile_file);
    text +=
        sampled_
            ? R"meson(run_command('cp', files(pgo_input), pgo_profile, check: true)
pgo_extra = ['-ffile-prefix-map=' + pgo_source + '='] + (get_option('debug') ? [] : ['-gline-tables-only'])
)meson"
            : R"meson(pgo_clang = meson.get_compiler(add_languages('cpp', required: false, native: false) ? 'cpp' : 'c').cmd_array()[-1]
run_command('sh', files('prepare.sh'), pgo_clang, files(pgo_input), pgo_source, '', pgo_profile, check: true)
pgo_extra = []
)meson";
    text += fmt::format(R"meson(add_project_arguments(
{}  pgo_extra,
  language: ['c', 'cpp'],
)
add_project_link_arguments(
{}  get_option('optimization') == 'plain' ? [] : ['-O' + get_option('optimization')],
  language: ['c', 'cpp'],
)
)meson",
                        list(options_.prelink_flags()), list(flags_for_any_link()));
    return finish("", "add subdir('{}') before the first target", text);
  }

  Fragment make() {
    const auto list = [](const Strings& flags) {
      Strings words;
      for (const std::string& flag : flags) {
        words.push_back(contains(flag, profile_mark)
                            ? replace_all(flag, profile_mark, "'$(PGO_PROFILE)'")
                            : replace_all(replace_all(shell_quote(flag), "$", "$$"), "#", "\\#"));
      }
      return join(words, " ");
    };
    const std::string text =
        fmt::format(R"make(# Make does not know that objects depend on the profile: clean after changing it.
PGO_PROFILE := $(abspath $(dir $(lastword $(MAKEFILE_LIST))){})
PGO_LEVEL := $(or $(lastword $(filter -O%,$(CFLAGS) $(CXXFLAGS))),-O2)
PGO_DEBUG := $(if $(filter -g%,$(CFLAGS) $(CXXFLAGS)),,{})
PGO_COMPILE := $(PGO_LEVEL) $(PGO_DEBUG) -Qunused-arguments {}
override CFLAGS += $(PGO_COMPILE)
override CXXFLAGS += $(PGO_COMPILE)
override LDFLAGS += $(PGO_LEVEL) {}
AR := $(shell $(CC) -print-prog-name=llvm-ar)
RANLIB := $(shell $(CC) -print-prog-name=llvm-ranlib)
)make",
                    fragment_.profile_file, join(options_.prelink_defaults(), " "),
                    list(options_.prelink_flags()), list(flags_for_any_link()));
    fragment_.compiles_in_source_folders = true;
    return finish(request_.name + ".mk", "add 'include {}' at the end of the Makefile", text);
  }

 private:
  Strings link_flags() const {
    Strings flags = {"-fuse-ld=lld", "-Qunused-arguments"};
    append(flags, options_.postlink_defaults());
    append(flags, options_.postlink_flags());
    return flags;
  }

  void require_one_kind_of_link() const {
    if (!request_.has_shared_libraries || !options_.runtime.changes_needed_libraries()) return;
    throw refusal(
        "this fragment would give the shared libraries the allocator or the C++ runtime that is meant for "
        "programs",
        "export a generation without those two under [runtime], and add this to the programs' own links: " +
            join(options_.program_flags(), " "));
  }

  Strings flags_for_any_link() const {
    require_one_kind_of_link();
    Strings flags = link_flags();
    append(flags, options_.program_flags());
    append(flags, options_.library_flags());
    return flags;
  }

  // CMake 3.25 doubles a dollar sign in a link option, so such LLVM options go into variables instead.
  std::string take_options_with_dollars() {
    const auto has_dollar = [](const LlvmOption& option) { return contains(option.spelled(), "$"); };
    std::string flags;
    for (const LlvmOption& option : options_.llvm) {
      if (has_dollar(option)) flags += " -Xlinker -mllvm -Xlinker " + double_quoted(option.spelled());
    }
    std::erase_if(options_.llvm, has_dollar);
    if (flags.empty()) return "";
    return "foreach(pgo_kind EXE SHARED MODULE)\n  string(APPEND CMAKE_${pgo_kind}_LINKER_FLAGS " +
           double_quoted(flags) + ")\nendforeach()\n";
  }

  std::string up_to_top() const { return fs::path(".").lexically_relative(request_.directory); }

  void use_marks() {
    if (sampled_) return;
    fragment_.profile_file = request_.name + ".proftext";
    fragment_.profile_has_marks = true;
    fragment_.files["prepare.sh"] = prepare_script;
  }

  // Meson's file has a fixed name, and is used by its folder's.
  Fragment finish(const std::string& file, const std::string& usage, const std::string& text) {
    fragment_.usage =
        replace_all(usage, "{}", (file.empty() ? request_.directory : request_.directory / file).string());
    fragment_.files[file.empty() ? "meson.build" : file] =
        fmt::format("# Written by 'pgoloop profile export', for clang and lld. To use it, {}.\n{}",
                    fragment_.usage, text);
    return fragment_;
  }

  const FragmentRequest& request_;
  OptionSet options_;
  bool sampled_;
  Fragment fragment_;
};

}  // namespace

Fragment bazel_fragment(const FragmentRequest& request) {
  return Writer(request).bazel();
}

Fragment cmake_fragment(const FragmentRequest& request) {
  return Writer(request).cmake();
}

Fragment meson_fragment(const FragmentRequest& request) {
  return Writer(request).meson();
}

Fragment make_fragment(const FragmentRequest& request) {
  return Writer(request).make();
}

}  // namespace pgoloop::buildsys
