#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/overview.h"

namespace podplan::cli {
namespace {

using commands::Command;
using commands::Type;

constexpr int kNameColumns = 30;
constexpr int kHelpColumns = 64;

// The command with the longest name that the words begin with.
const Command* FindCommand(const std::vector<std::string>& words) {
  const Command* found = nullptr;
  for (const Command& command : commands::Commands()) {
    if (words.size() > 1 && command.name == words[0] + " " + words[1]) return &command;
    if (command.name == words[0]) found = &command;
  }
  return found;
}

[[noreturn]] void RefuseCommand(const std::vector<std::string>& words) {
  std::vector<std::string> names = {"ui", "completion"};
  std::vector<std::string> within;
  for (const Command& command : commands::Commands()) {
    names.push_back(command.name);
    if (command.name.starts_with(words[0] + " ")) within.push_back(command.name.substr(words[0].size() + 1));
  }
  const bool grouped = !within.empty() && words.size() > 1;
  throw InputError(grouped ? words[0] : "command", fmt::format("unknown command {}", Quoted(words[grouped ? 1 : 0])),
                   grouped ? Suggest(words[1], within) : Suggest(words[0], names));
}

std::string Placeholder(const commands::Option& option) {
  constexpr std::string_view kByType[] = {"",     "TEXT",  "",      "N",     "NUMBER", "SIZE", "TIME",
                                          "RATE", "POWER", "SHARE", "MODEL", "SYSTEM", "FILE", "FILE"};
  const bool commas = option.list && option.type != Type::kText && option.type != Type::kInput;
  const std::string_view name = option.type == Type::kChoice ? "NAME" : kByType[static_cast<int>(option.type)];
  return fmt::format("{}{}", name, commas ? ",..." : "");
}

CLI::Option* Declare(CLI::App& app, const commands::Option& option) {
  std::string help = option.help;
  if (!option.choices.empty()) help += fmt::format(" ({})", Join(option.choices, ", "));
  if (!option.fallback.empty()) help += fmt::format(" [{}]", option.fallback);
  if (option.required && !option.positional) help += " [required]";
  help = Join(WrapLines(help, kHelpColumns), "\n");
  if (option.type == Type::kFlag) return app.add_flag("--" + option.name)->description(help)->disable_flag_override();
  const std::string name = option.positional ? option.name : (option.name == "save" ? "-o,--" : "--") + option.name;
  CLI::Option* declared = app.add_option(name)->description(help)->type_name(Placeholder(option));
  if (option.positional && option.list) return declared->expected(1, -1)->allow_extra_args();
  return declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

// Returns false if help was asked for.
bool Parse(CLI::App& app, std::vector<std::string> words) {
  std::ranges::reverse(words);
  app.allow_extras();
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(app.get_name(), error.what(), fmt::format("See `{} --help`", app.get_name()));
  }
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    if (!extra.starts_with('-')) {
      throw InputError(app.get_name(), fmt::format("did not expect {}", Quoted(extra)),
                       "Quote a value that has a space in it, and separate a list with commas alone");
    }
    std::vector<std::string> names;
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    }
    throw InputError(app.get_name(), fmt::format("unknown option {}", Quoted(extra)),
                     Suggest(extra.substr(0, extra.find('=')), names));
  }
  return true;
}

// The examples are not a footer, whose lines newer versions of CLI11 would wrap.
Notice Help(const CLI::App& app, const std::vector<std::string>& examples) {
  return {fmt::format("{}\n\nExamples:\n  {}\n", Trim(app.help()), Join(examples, "\n  "))};
}

Intent ParseQuestion(const Command& command, const std::vector<std::string>& words) {
  CLI::App app(command.summary, "podplan " + command.name);
  app.get_formatter()->column_width(kNameColumns);
  std::vector<const CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const commands::Option& option : command.options) {
    declared.push_back(Declare(app, option)->group(option.group.empty() ? "Options" : option.group));
  }
  const auto* json = app.add_flag("--json")->description("Print one JSON document")->disable_flag_override();
  const auto* csv = app.add_flag("--csv")->description("Print the main table as CSV")->disable_flag_override();
  const auto* details = app.add_flag("--details")->description("Print the whole report")->disable_flag_override();
  const auto* html = app.add_option("--html", "Also write a self-contained report with charts")->type_name("FILE");
  for (const char* name : {"--json", "--csv", "--details", "--html"}) app.get_option(name)->group("Output");
  if (!Parse(app, words)) return Help(app, command.examples);

  Question question{.request = {command.name}, .json = json->count() > 0, .csv = csv->count() > 0};
  question.details = details->count() > 0;
  if (question.json && question.csv) throw InputError("--csv", "cannot be used with --json", "Leave one out");
  if (html->count() > 0) {
    question.request.html = html->results().back();
    if (question.request.html->empty()) throw InputError("--html", "has an empty value", "Name a file to write");
  }
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const commands::Option& option = command.options[i];
    if (option.type == Type::kFlag) {
      if (declared[i]->count() > 0) question.request.options.emplace_back(option.name, "true");
      continue;
    }
    for (const std::string& text : declared[i]->results()) {
      if (option.type == Type::kOutput && text == "-" && (question.json || question.csv)) {
        throw InputError("--" + option.name, "cannot share standard output with --json or --csv", "Name a file");
      }
      question.request.options.emplace_back(option.name, text);
    }
  }
  return question;
}

Intent ParseUi(const std::vector<std::string>& words) {
  server::Address address;
  CLI::App app(std::string(kUiSummary), "podplan ui");
  const auto* port = Declare(app, {"port", Type::kInteger, "Port; 0 picks a free one", std::to_string(address.port)});
  const auto* host = Declare(app, {"host", Type::kText, "Address to listen on", address.host});
  if (!Parse(app, words)) return Help(app, {"podplan ui", "podplan ui --port 9000"});
  if (port->count() > 0) address.port = static_cast<int>(ParseInteger(port->results().back(), "--port", 0, 65535));
  if (host->count() > 0) address.host = host->results().back();
  return address;
}

bool AsksForHelp(const std::string& word) { return word == "--help" || word == "-h" || word == "help"; }

}  // namespace

Intent ParseCommandLine(const std::vector<std::string>& words) {
  if (words.empty() || (AsksForHelp(words[0]) && words.size() == 1)) return Notice{Overview("")};
  std::vector<std::string> rest(words.begin() + 1, words.end());
  if (AsksForHelp(words[0])) {
    rest.emplace_back("--help");
    return ParseCommandLine(rest);
  }
  if (words[0] == "--version") return Notice{"podplan " PODPLAN_VERSION "\n"};
  if (words[0] == "completion") return Notice{BashCompletion()};
  if (words[0] == "ui") return ParseUi(rest);
  if (const Command* command = FindCommand(words)) {
    if (command->name != words[0]) rest.erase(rest.begin());
    return ParseQuestion(*command, rest);
  }
  const auto in_group = [&](const Command& command) { return command.name.starts_with(words[0] + " "); };
  if (std::ranges::any_of(commands::Commands(), in_group) && (rest.empty() || AsksForHelp(rest[0]))) {
    return Notice{Overview(words[0])};
  }
  RefuseCommand(words);
}

}  // namespace podplan::cli
