#include "cli/overview.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "commands/run.h"
#include "io/data.h"

namespace podplan::cli {
namespace {

std::string Line(std::string_view name, std::string_view summary) { return fmt::format("  {:<17}{}\n", name, summary); }

std::string ValuesOf(const commands::Option& option) {
  if (option.type == commands::Type::kModel) return "$models";
  return option.type == commands::Type::kSystem ? "$systems" : Join(option.choices, " ");
}

// Branches of a `case` on "command previous-word".
std::string CompletionCases(const commands::Command& command, const std::string& subcommands) {
  std::string cases;
  std::string words = "--help --json --csv --details --html" + subcommands;
  for (const commands::Option& option : command.options) {
    words += option.positional ? " " + ValuesOf(option) : " --" + option.name;
    if (!option.positional && option.type != commands::Type::kFlag) {
      cases += fmt::format("    '{}:--{}') words=\"{}\" ;;\n", command.name, option.name, ValuesOf(option));
    }
  }
  return cases + fmt::format("    '{}:'*) words=\"{}\" ;;\n", command.name, words);
}

}  // namespace

std::string Overview(const std::string& group) {
  std::string text = "Plan GPU clusters and the jobs that run on them.\n\nUsage: podplan COMMAND [OPTIONS]\n\n";
  std::string example;
  for (const commands::Command& command : commands::Commands()) {
    if (!command.name.starts_with(group)) continue;
    text += Line(command.name, command.summary);
    if (example.empty()) example = command.examples.front();
  }
  if (group.empty()) text += Line("ui", kUiSummary) + Line("completion", "Print a bash completion script");
  return text + fmt::format(
                    "\nExample:\n  {}\n\n`podplan COMMAND --help` gives a command's options and examples, and "
                    "--version the version.\nExit status: 0 for an answer, 1 for a negative one, 2 for bad input.\n",
                    example);
}

std::string BashCompletion() {
  std::map<std::string, std::string> subcommands = {{"ui", ""}, {"completion", ""}};
  std::vector<std::string> two_words;
  for (const commands::Command& command : commands::Commands()) {
    const auto parts = Split(command.name, ' ');
    std::string& below = subcommands[std::string(parts[0])];
    if (parts.size() == 1) continue;
    below += fmt::format(" {}", parts[1]);
    two_words.push_back(ShellWord(command.name));
  }
  std::string cases = "    'ui:'*) words='--help --port --host' ;;\n";
  for (const commands::Command& command : commands::Commands()) {
    cases += CompletionCases(command, subcommands.contains(command.name) ? subcommands[command.name] : "");
  }
  std::string first_words = "--help --version";
  for (const auto& [name, below] : subcommands) {
    first_words += " " + name;
    if (!below.empty()) cases += fmt::format("    '{0}:{0}') words='{1}' ;;\n", name, Trim(below));
  }
  return fmt::format(R"sh(# bash completion for podplan. To load it now: source <(podplan completion)
_podplan() {{
  local command=${{COMP_WORDS[1]}} words='' models='{}' systems='{}'
  case "$command ${{COMP_WORDS[2]}}" in
    {}) ((COMP_CWORD > 2)) && command+=" ${{COMP_WORDS[2]}}" ;;
  esac
  ((COMP_CWORD > 1)) || command=''
  case "$command:${{COMP_WORDS[COMP_CWORD - 1]}}" in
    :*) words='{}' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}")
}}
complete -o default -F _podplan podplan
)sh",
                     Join(io::DataNames("models"), " "), Join(io::DataNames("systems"), " "), Join(two_words, " | "),
                     first_words, cases);
}

}  // namespace podplan::cli
