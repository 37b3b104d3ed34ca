// A clang command line, taken apart as far as pgoloop needs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::shim {

enum class Role {
  Flag,
  Source,
  Assembly,
  Header,
  LinkInput,
  Output,
  IncludePath,  // -I DIR and its relatives, -include FILE too
  Dependency,   // -MD, -MF FILE and so on
  Level,
};

// "-o", "a.o" and "-oa.o" both give flag "-o" and value "a.o". An input file has only a value.
struct Argument {
  Role role = Role::Flag;
  std::string flag;
  std::optional<std::string> value;
  std::string language;  // the -x in force for an input

  bool is_compiled() const { return role == Role::Source || role == Role::Assembly || role == Role::Header; }
  void render(Strings& argv) const;
};

enum class Action {
  Other,  // preprocess, print a version, emit assembly...
  Compile,
  Link,  // after compiling any sources
};

struct CompilerCall {
  Action action = Action::Link;
  std::vector<Argument> arguments;  // without -c and -x

  // A configure check, or a call that makes no code. `place` is the directory that it runs in.
  bool is_check(const std::string& place) const;
  std::string output() const;
  // Where -c puts the object of one input.
  std::string object_of(const Argument& input) const;

  bool has(Role role) const;
  const Argument* last(Role role) const;
  const Argument* last(std::string_view flag) const;
};

CompilerCall parse_call(const Strings& arguments);

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes);
bool chooses_linker(std::string_view flag);
// Files that flags name and that no dependency file lists, such as an inline replay file.
std::vector<fs::path> files_named(const Strings& flags, const fs::path& directory);

// GNU quoting; nested files too. "@x" stays if x cannot be read, as in clang.
Strings expand_response_files(const Strings& arguments, const fs::path& directory);
Strings split_command_line(std::string_view text);

// The first line that reports an error, from the word "error" on. Without one, the first line.
std::string first_error(const std::string& printed);

// Then fewer flags are no remedy, though a second try may well succeed.
bool names_machine_fault(std::string_view printed);

// What lld makes of a compile's -O flag: 0 to 3.
int link_level(std::string_view level_flag);

// The files that a Make-style dependency file lists as prerequisites.
Strings parse_depfile(std::string_view text);

}  // namespace pgoloop::shim
