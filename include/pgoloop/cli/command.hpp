// How a command declares itself. CLI11 takes seconds to compile, so only command.cpp sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "pgoloop/model/workspace.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace CLI {
class App;
}

namespace pgoloop::cli {

// The options before the command. The working directory is already the project's.
struct Globals : Workspace {
  bool json = false;
  Strings arguments;       // from the command's name on
  std::optional<int> job;  // in a worker of the daemon
};

// A command gives its result in both forms, and one of them is printed.
struct Outcome {
  Document document;
  std::string text;
  // With an error, the document is printed with an `error` member and the exit status is its own.
  std::optional<Error> error;
  // For commands that pass on the status of a program that they wrap.
  int exit_status = 0;
};

using Handler = std::function<Outcome(const Globals&)>;

struct FlagHelp {
  Strings names;  // none for a positional argument
  std::string usage;
  std::string help;
};

struct CommandHelp {
  std::string path;  // "profile export"; empty for the program itself
  std::string summary;
  std::string example;
  Strings subcommands;
  std::vector<FlagHelp> flags;
};

class Command {
 public:
  Command(CLI::App& app, Handler& chosen) : app_(&app), chosen_(&chosen) {}

  Command subcommand(const std::string& name, const std::string& summary, const std::string& example);

  // T is a string, an integer, a double, an optional of one, or Strings for a repeatable option.
  template <typename T>
  void option(const std::string& names, const std::string& value_name, T& target, const std::string& help);
  // Takes several words at once, as a shell pattern gives them.
  void list_option(const std::string& names, const std::string& value_name, Strings& target,
                   const std::string& help);
  // An option or, if its name has no dash, a positional argument that must be given.
  void required(const std::string& names, std::string& target, const std::string& help);
  void positional(const std::string& name, std::string& target, const std::string& help);
  void positional(const std::string& name, Strings& target, const std::string& help);
  // The words after "--", exactly as typed.
  void wrapped_command(Strings& target, const std::string& help);
  // `target` is an empty string if the flag is given without a value.
  void flag(const std::string& names, const std::string& value_name, std::optional<std::string>& target,
            const std::string& help);
  void flag(const std::string& names, bool& target, const std::string& help);

  void hide();
  // Of this command and all below it.
  std::vector<CommandHelp> help() const;
  void on_run(Handler handler);

 private:
  CLI::App* app_;
  Handler* chosen_;
};

// A line on standard error. If that cannot be written to, the command's own outcome must stand.
void say(const std::string& line);

// The folder that --store names.
fs::path store_at(const fs::path& project, const std::string& given);
// The value of a flag that is a size, or a duration.
std::uint64_t bytes_in(std::string_view flag, const std::string& text);
double seconds_in(std::string_view flag, const std::string& text);

// Runs a command that is in another's arguments.
Outcome execute(const Strings& arguments, const Globals& globals,
                const std::function<void(Command&)>& add_commands);
// Parses the command line, runs the chosen command, prints its outcome and gives the exit status.
int run_command_line(const Strings& arguments, const std::function<void(Command&)>& add_commands);

}  // namespace pgoloop::cli
