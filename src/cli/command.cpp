#include "pgoloop/cli/command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "pgoloop/report/jobs.hpp"

namespace pgoloop::cli {
namespace {

constexpr const char* wrapped_name = "COMMAND";

const CLI::App* innermost(const CLI::App* app) {
  const std::vector<CLI::App*> chosen = app->get_subcommands();
  return chosen.empty() ? app : innermost(chosen.front());
}

std::string full_name(const CLI::App& app) {
  return app.get_parent() != nullptr ? full_name(*app.get_parent()) + " " + app.get_name() : app.get_name();
}

std::string help_hint(const CLI::App& app) {
  return fmt::format("see '{} --help'", full_name(*innermost(&app)));
}

Error unexpected_word(const CLI::App& app, const std::string& word) {
  const CLI::App& command = *innermost(&app);
  Strings known;
  for (const CLI::App* child : command.get_subcommands({})) known.push_back(child->get_name());
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  const auto match = nearest(word.substr(0, word.find('=')), known);
  return bad_input(fmt::format("'{}' does not take '{}'", full_name(command), printable(word)),
                   match ? fmt::format("did you mean '{}'?", *match) : help_hint(app));
}

// CLI11 would split "[a,b]" and drop empty words, so a wrapped command never goes through it.
Strings wrapped_words;

void parse(CLI::App& app, const Strings& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) wrapped_words.assign(dashes + 1, arguments.end());
  Strings reversed(std::make_reverse_iterator(dashes), arguments.rend());
  app.parse(reversed);
  Strings extra = app.remaining(true);
  if (innermost(&app)->get_option_no_throw(wrapped_name) == nullptr) append(extra, wrapped_words);
  if (!extra.empty()) throw unexpected_word(app, extra.front());
}

Globals enter_project(const std::string& directory, const std::string& store, bool json, Strings arguments) {
  if (::chdir(directory.c_str()) != 0) throw os_error("enter the directory", directory, ExitStatus::BadInput);
  const fs::path project = fs::current_path();
  while (arguments.front().starts_with('-')) {
    const bool takes_value = arguments.front() == "-C" || arguments.front() == "--store";
    arguments.erase(arguments.begin(), arguments.begin() + (takes_value ? 2 : 1));
  }
  return {Workspace{project, store_at(project, store)}, json, arguments};
}

std::string example_footer(const std::string& example) {
  return "Example:\n  " + replace_all(example, "\n", "\n  ") + "\n";
}

struct Program {
  explicit Program(const std::function<void(Command&)>& add_commands) {
    app.allow_extras()->fallthrough()->require_subcommand(0, 1);
    app.set_version_flag("--version", "pgoloop " PGOLOOP_VERSION);
    app.add_option("-C", directory, "Work in this project directory")->type_name("DIR");
    app.add_option("--store", store, "Keep the store here (default: .pgoloop)")->type_name("DIR");
    app.add_flag("--json")->description("Print one JSON document on standard output");
    app.footer(example_footer("pgoloop run --train '\"$PGOLOOP_BUILD/app\" data/typical.txt'"));
    Command root(app, chosen);
    add_commands(root);
  }

  Handler choose(const Strings& arguments) {
    parse(app, arguments);
    if (!chosen)
      throw bad_input(fmt::format("'{}' needs a command", full_name(*innermost(&app))), help_hint(app));
    return chosen;
  }

  CLI::App app{"Profile-guided optimization for Clang, around the build you already have.", "pgoloop"};
  std::string directory = ".";
  std::string store = ".pgoloop";
  Handler chosen;
};

int print(Outcome outcome, bool json) {
  if (outcome.error) outcome.document.add({{"error", report::error_json(*outcome.error)}});
  const std::string output = json ? outcome.document.text(2) + "\n" : outcome.text;
  const bool printed =
      std::fwrite(output.data(), 1, output.size(), stdout) == output.size() && std::fflush(stdout) == 0;
  if (!printed && !outcome.error) outcome.error = os_error("write to", "standard output");
  if (!outcome.error) return outcome.exit_status;
  say(fmt::format("error: {}", outcome.error->what()));
  if (!outcome.error->hint().empty()) say(fmt::format("hint: {}", outcome.error->hint()));
  return static_cast<int>(outcome.error->status());
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary, const std::string& example) {
  CLI::App* child = app_->add_subcommand(name, summary);
  child->footer(example_footer(example));
  return {*child, *chosen_};
}

template <typename T>
void Command::option(const std::string& names, const std::string& value_name, T& target,
                     const std::string& help) {
  CLI::Option* added = nullptr;
  if constexpr (std::is_same_v<T, Strings>) {
    added =
        app_->add_option(names, help)->take_all()->each([&](const std::string& v) { target.push_back(v); });
  } else {
    added = app_->add_option(names, target, help);
  }
  added->type_name(value_name);
}

template void Command::option(const std::string&, const std::string&, std::string&, const std::string&);
template void Command::option(const std::string&, const std::string&, Strings&, const std::string&);
template void Command::option(const std::string&, const std::string&, int&, const std::string&);
template void Command::option(const std::string&, const std::string&, double&, const std::string&);
template void Command::option(const std::string&, const std::string&, std::optional<std::string>&,
                              const std::string&);
template void Command::option(const std::string&, const std::string&, std::optional<int>&,
                              const std::string&);
template void Command::option(const std::string&, const std::string&, std::optional<double>&,
                              const std::string&);

void Command::list_option(const std::string& names, const std::string& value_name, Strings& target,
                          const std::string& help) {
  app_->add_option(names, target, help)->type_name(value_name);
}

void Command::required(const std::string& names, std::string& target, const std::string& help) {
  app_->add_option(names, target, help)->required()->type_name(names.starts_with('-') ? "FILE" : "");
}

void Command::positional(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->type_name("");
}

void Command::positional(const std::string& name, Strings& target, const std::string& help) {
  app_->add_option(name, target, help)->type_name("");
}

void Command::wrapped_command(Strings& target, const std::string& help) {
  app_->add_option(wrapped_name, help)->type_name("")->expected(0, -1)->each([](const std::string& word) {
    throw bad_input(fmt::format("unexpected '{}'", printable(word)), "put '--' before the command to run");
  });
  app_->parse_complete_callback([&target] { target = wrapped_words; });
}

void Command::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help);
}

void Command::flag(const std::string& names, const std::string& value_name,
                   std::optional<std::string>& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& values) {
    target = values.empty() ? "" : values.back();
    return true;
  };
  app_->add_option(names, take, help)->expected(0, 1)->type_name("[" + value_name + "]");
}

void Command::hide() {
  app_->group("");
}

std::vector<CommandHelp> Command::help() const {
  const std::string name = full_name(*app_);
  std::vector<CommandHelp> all = {{contains(name, " ") ? name.substr(name.find(' ') + 1) : "",
                                   app_->get_description(), app_->get_footer()}};
  for (const CLI::Option* option : app_->get_options()) {
    FlagHelp flag{.help = option->get_description()};
    for (const std::string& letter : option->get_snames()) flag.names.push_back("-" + letter);
    for (const std::string& word : option->get_lnames()) flag.names.push_back("--" + word);
    flag.usage =
        flag.names.empty() ? option->get_name(true) : join(flag.names, ", ") + " " + option->get_type_name();
    if (option != app_->get_help_ptr() || app_->get_parent() == nullptr) all.front().flags.push_back(flag);
  }
  for (CLI::App* child :
       app_->get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); })) {
    all.front().subcommands.push_back(child->get_name());
    std::ranges::copy(Command(*child, *chosen_).help(), std::back_inserter(all));
  }
  return all;
}

void Command::on_run(Handler handler) {
  app_->final_callback([chosen = chosen_, handler = std::move(handler)] { *chosen = handler; });
}

void say(const std::string& line) {
  std::fprintf(stderr, "%s\n", line.c_str());
}

fs::path store_at(const fs::path& project, const std::string& given) {
  const fs::path path = fs::weakly_canonical(project / given);
  return path.has_filename() ? path : path.parent_path();
}

std::uint64_t bytes_in(std::string_view flag, const std::string& text) {
  if (const auto bytes = parse_bytes(text)) return *bytes;
  throw bad_input(fmt::format("{}: '{}' is not a size", flag, printable(text)),
                  "write, for example, 500kB or 20GB");
}

double seconds_in(std::string_view flag, const std::string& text) {
  if (const auto seconds = parse_seconds(text)) return *seconds;
  throw bad_input(fmt::format("{}: '{}' is not a duration", flag, printable(text)),
                  "write, for example, 90s, 12h or 30d");
}

Outcome execute(const Strings& arguments, const Globals& globals,
                const std::function<void(Command&)>& add_commands) {
  Program program(add_commands);
  try {
    return program.choose(arguments)(globals);
  } catch (const CLI::ParseError& error) {
    throw bad_input(error.what(), help_hint(program.app));
  }
}

int run_command_line(const Strings& arguments, const std::function<void(Command&)>& add_commands) {
  // Looked for by hand, so that a command line that does not parse still gets its answer in JSON.
  const auto dashes = std::ranges::find(arguments, "--");
  const bool json = std::find(arguments.begin(), dashes, "--json") != dashes;
  Program program(add_commands);
  const CLI::App& app = program.app;
  try {
    const Handler chosen = program.choose(arguments);
    return print(chosen(enter_project(program.directory, program.store, json, arguments)), json);
  } catch (const CLI::CallForVersion& version) {
    return print({{{"version", PGOLOOP_VERSION}}, fmt::format("{}\n", version.what())}, json);
  } catch (const CLI::Success&) {
    return print({{{"help", app.help()}}, app.help()}, json);
  } catch (const CLI::ParseError& error) {
    return print({.error = bad_input(error.what(), help_hint(app))}, json);
  } catch (const std::exception& error) {
    return print({.error = as_error(error)}, json);
  }
}

}  // namespace pgoloop::cli
