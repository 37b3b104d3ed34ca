#include "observed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "expansion.hpp"

namespace pgoloop::audit {
namespace {

using shim::Argument;
using shim::CommandKind;
using shim::CommandRecord;

// "clang" or "clang-22", after links are resolved; not clang-tidy.
bool is_clang(const fs::path& program) {
  const std::string name = program.filename();
  const std::size_t at = name.rfind("clang");
  return at != std::string::npos && name.find_first_not_of("+-.0123456789", at + 5) == std::string::npos;
}

Strings command_line(const fs::path& file) {
  Strings words;
  const std::string text = read_file(file);
  for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1)
    words.emplace_back(text.c_str() + at);
  return words;
}

CommandRecord record(CommandKind kind, const fs::path& directory, const Strings& argv,
                     const std::string& output) {
  return {.kind = kind,
          .directory = directory,
          .argv = argv,
          .first_appended = argv.size(),
          .output = (directory / output).lexically_normal()};
}

std::vector<CommandRecord> of_clang(const Strings& argv, const fs::path& directory) {
  shim::CompilerCall call = shim::parse_call({argv.begin() + 1, argv.end()});
  if (call.is_check(directory)) return {};
  const bool links = call.action == shim::Action::Link;
  std::vector<CommandRecord> commands;
  Strings link = {argv.front()};
  for (const Argument& argument : call.arguments) {
    if (!argument.is_compiled()) {
      argument.render(link);
    } else if (argument.role != shim::Role::Header) {
      // The driver's temporary object never shows, so the link is given a name that stands for it.
      link.push_back(links ? fmt::format("{}.{}.unnamed.o", call.output(), commands.size())
                           : call.object_of(argument));
      const CommandKind kind =
          argument.role == shim::Role::Assembly ? CommandKind::Assemble : CommandKind::Compile;
      commands.push_back(record(kind, directory, argv, link.back()));
      commands.back().source = *argument.value;
    }
  }
  if (links) commands.push_back(record(CommandKind::Link, directory, link, call.output()));
  return commands;
}

bool started_by_clang(const fs::path& process) {
  const std::string stat = read_file(process / "stat");
  std::error_code gone;
  return is_clang(
      fs::read_symlink(fmt::format("/proc/{}/exe", std::stoi(stat.substr(stat.rfind(") ") + 4))), gone));
}

}  // namespace

std::vector<CommandRecord> commands_of_process(pid_t id) {
  const fs::path process = fmt::format("/proc/{}", id);
  std::error_code gone;
  const fs::path program = fs::read_symlink(process / "exe", gone);
  if (!(is_clang(program) || is_linker(program)) || started_by_clang(process)) return {};
  const fs::path directory = fs::read_symlink(process / "cwd");
  // Now, because the build deletes response files afterwards.
  Strings argv = shim::expand_response_files(command_line(process / "cmdline"), directory);
  if (argv.empty()) return {};
  if (is_linker(program)) {
    argv.front() = program;
    const auto output = std::ranges::find(argv, "-o");
    if (argv.end() - output < 2) return {};
    return {record(CommandKind::Link, directory, argv, *(output + 1))};
  }
  // The name that clang was called by chooses its configuration files.
  const auto as_called =
      find_program(contains(argv.front(), "/") ? (directory / argv.front()).string() : argv.front());
  argv.front() = as_called && fs::equivalent(*as_called, program, gone) ? *as_called : program;
  return of_clang(argv, directory);
}

}  // namespace pgoloop::audit
