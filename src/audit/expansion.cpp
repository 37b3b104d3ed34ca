#include "expansion.hpp"

#include <algorithm>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::audit {
namespace {

using shim::Argument;
using shim::Role;

bool can_matter(const Argument& argument) {
  if (argument.role != Role::Flag && argument.role != Role::Level) return false;
  if (argument.flag.starts_with("-Wp,")) return true;
  static const Strings irrelevant = {"-D",
                                     "-U",
                                     "-W",
                                     "-l",
                                     "-L",
                                     "-std=",
                                     "-Xlinker",
                                     "-ffile-prefix-map=",
                                     "-foptimization-record-file=",
                                     "-frandom-seed=",
                                     "-fthinlto-index=",
                                     "-fmodule-",
                                     "-fdebug-prefix-map=",
                                     "-include-pch",
                                     "-shared"};
  return std::ranges::none_of(irrelevant,
                              [&](const std::string& prefix) { return argument.flag.starts_with(prefix); });
}

}  // namespace

bool is_linker(const fs::path& program) {
  return program.filename() == "lld" || program.filename().string().starts_with("ld.lld");
}

shim::CompilerCall call_of(const shim::CommandRecord& command) {
  return shim::parse_call({command.argv.begin() + 1, command.argv.end()});
}

const Strings& Expander::ask(const shim::CommandRecord& command, const Strings& stand_in_input) {
  Strings argv = {command.argv.front(), "-###"};
  for (const Argument& argument : call_of(command).arguments) {
    if (can_matter(argument)) argument.render(argv);
  }
  append(argv, stand_in_input);
  // A relative path means another configuration file in another directory.
  Strings key = argv;
  if (std::ranges::any_of(argv, [](const std::string& word) { return word.starts_with("--config"); })) {
    key.push_back(command.directory);
  }
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;

  const Captured answer =
      capture({.argv = argv, .directory = fs::exists(command.directory) ? command.directory : ""});
  for (const std::string& line : split(answer.output, '\n')) {
    if (line.starts_with(" \"")) return answers_[key] = shim::split_command_line(line);
  }
  throw failure("clang will not say what it makes of: " + shell_join(argv) + "\n" + answer.output,
                "keep the files that this command names until the audit has run");
}

const Strings& Expander::compile(const shim::CommandRecord& command) {
  return ask(command, {"-c", "-x", "c++", "/dev/null"});
}

Strings Expander::link(const shim::CommandRecord& command) {
  if (is_linker(command.argv.front())) return command.argv;
  Strings own;
  for (const Argument& argument : call_of(command).arguments) {
    if (argument.role == Role::LinkInput || argument.flag == "-Xlinker") {
      own.push_back(*argument.value);
    } else if (argument.flag.starts_with("-Wl,")) {
      append(own, split(argument.flag.substr(4), ','));
    } else if (argument.flag.starts_with("-l") || argument.flag.starts_with("-L")) {
      own.push_back(argument.flag + argument.value.value_or(""));
    }
  }
  Strings arguments = ask(command, {"-Xlinker", "stand-in.o"});
  const auto stand_in = std::ranges::find(arguments, "stand-in.o");
  if (stand_in == arguments.end())
    throw failure("clang's account of a link is cut short: " + shell_join(arguments),
                  "run the command again");
  const auto place = arguments.erase(stand_in);
  Strings directories;
  Strings others;
  for (const std::string& word : shim::expand_response_files(own, command.directory)) {
    (word.starts_with("-L") && word != "-L" ? directories : others).push_back(word);
  }
  arguments.insert(place, others.begin(), others.end());
  // The linker searches the command's -L before the driver's.
  arguments.insert(arguments.begin() + 1, directories.begin(), directories.end());
  return arguments;
}

}  // namespace pgoloop::audit
