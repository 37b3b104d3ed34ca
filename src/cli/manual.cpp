// The man page and shell completions, made from the commands' own declarations.
#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/config/config.hpp"

namespace pgoloop::cli {
namespace {

std::string roff(const std::string& text) {
  return "\\&" +
         replace_all(replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq"), "\n",
                     "\n\\&") +
         "\n";
}

std::string man_page(const std::vector<CommandHelp>& commands) {
  std::string page =
      ".TH PGOLOOP 1\n.SH NAME\npgoloop \\- profile-guided optimization for Clang\n.SH SYNOPSIS\n" +
      roff("pgoloop [-C DIR] [--store DIR] [--json] COMMAND") + ".SH DESCRIPTION\n";
  for (const CommandHelp& command : commands) {
    if (!command.path.empty()) page += ".SS\n" + roff("pgoloop " + command.path);
    page += roff(command.summary);
    for (const FlagHelp& flag : command.flags) page += ".TP\n" + roff(flag.usage) + roff(flag.help);
    page += ".PP\n.nf\n" + roff(command.example) + ".fi\n";
    if (command.path.empty()) page += ".SH COMMANDS\n";
  }
  return page +
         ".SH EXIT STATUS\n0 done; 1 a build or workload failed; 2 bad usage or input; 3 a check refused the "
         "result.\n.SH SEE ALSO\n" +
         roff("/usr/share/doc/pgoloop/README.md");
}

Strings words_after(const CommandHelp& command) {
  Strings words = command.subcommands;
  for (const FlagHelp& flag : command.flags) append(words, flag.names);
  return words;
}

std::string bash(const std::vector<CommandHelp>& commands) {
  Strings paths;
  std::string cases;
  for (const CommandHelp& command : commands) {
    if (!command.path.empty()) paths.push_back("' " + command.path + "'");
    cases += fmt::format("    '{}') offers='{}' ;;\n", command.path.empty() ? "" : " " + command.path,
                         join(words_after(command), " "));
  }
  return fmt::format(R"sh(# shellcheck shell=bash
_pgoloop() {{
  local word so_far='' offers=''
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$so_far $word" in {}) so_far="$so_far $word" ;; esac
  done
  case $so_far in
{}  esac
  # With nothing to offer, the shell completes file names.
  [[ $offers == -* && ${{COMP_WORDS[COMP_CWORD]}} != -* ]] || mapfile -t COMPREPLY < <(compgen -W "$offers" -- "${{COMP_WORDS[COMP_CWORD]}}")
}}
complete -o default -F _pgoloop pgoloop
)sh",
                     join(paths, " | "), cases);
}

std::string zsh(const std::vector<CommandHelp>& commands) {
  std::string offers;
  for (const CommandHelp& command : commands)
    offers += fmt::format("  '{}' '{}'\n", "pgoloop" + (command.path.empty() ? "" : " " + command.path),
                          join(words_after(command), " "));
  return fmt::format(R"zsh(#compdef pgoloop
local word so_far=pgoloop
local -A offers=(
{})
for word in ${{words[2,CURRENT-1]}}; do
  [[ -n ${{offers[$so_far $word]}} ]] && so_far+=" $word"
done
compadd -- ${{=offers[$so_far]}}
[[ ${{offers[$so_far]}} == -* ]] && _files
)zsh",
                     offers);
}

std::string manual(const std::string& kind, const std::vector<CommandHelp>& commands) {
  index_of(kind, {"man", "bash", "zsh", "settings"}, "kind of manual");
  if (kind == "man") return man_page(commands);
  if (kind == "bash") return bash(commands);
  return kind == "zsh" ? zsh(commands) : config::settings_reference();
}

}  // namespace

void add_manual(Command& root) {
  const auto kind = std::make_shared<std::string>();
  Command command = root.subcommand("manual", "Print the man page, completions for a shell, or all settings",
                                    "pgoloop manual bash");
  command.required("KIND", *kind, "man, bash, zsh or settings");
  command.on_run([kind, root](const Globals&) {
    const std::string text = manual(*kind, root.help());
    return Outcome{{{"text", text}}, text};
  });
}

}  // namespace pgoloop::cli
