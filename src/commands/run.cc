#include "commands/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "commands/families.h"
#include "io/transaction.h"
#include "report/html.h"

namespace podplan::commands {
namespace {

constexpr EnumNames<Type, 14> kTypes{"type",
                                     {"flag", "text", "choice", "integer", "number", "bytes", "time", "bandwidth",
                                      "power", "share", "model", "system", "input", "output"}};

Value Describe(const Option& option) {
  return Value::Object({{"name", option.name},
                        {"type", kTypes[option.type]},
                        {"help", option.help},
                        {"group", option.group},
                        {"default", option.fallback},
                        {"least", option.least},
                        {"most", option.most},
                        {"choices", option.choices},
                        {"list", option.list},
                        {"required", option.required},
                        {"positional", option.positional},
                        {"takes", Value::Array(option.takes, [](FileKind kind) { return kFileKinds[kind]; })},
                        {"label", option.label},
                        {"suggested", option.suggested}});
}

}  // namespace

void Context::LimitWork(double amount, double most, std::string_view unit, std::string_view where) const {
  if (bounded && amount > most) {
    throw InputError(
        where,
        fmt::format("this needs {} {}, and the web page stops at {}", FormatNumber(amount), unit, FormatNumber(most)),
        "Ask for less, or run it from the command line");
  }
}

const std::vector<Command>& Commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const auto family :
         {ScaleCommands, ServeCommands, TrainCommands, ExplainCommands, NcclCommands, FleetCommands, CalibrateCommands,
          CollectiveCommands, FabricCommands, ImportCommands, ClusterCommands, PoolCommands, CatalogueCommands}) {
      for (Command& command : family()) all.push_back(std::move(command));
    }
    return all;
  }();
  return commands;
}

Value DescribeCommands() {
  return Value::Array(Commands(), [](const Command& command) {
    return Value::Object({{"name", command.name},
                          {"summary", command.summary},
                          {"examples", command.examples},
                          {"featured", command.featured},
                          {"options", Value::Array(command.options, Describe)}});
  });
}

Result Run(const Request& request, const Context& context) {
  std::vector<std::string> names;
  for (const Command& command : Commands()) names.push_back(command.name);
  const Command& command = Commands()[IndexOfName(request.command, names, "podplan", "command")];
  const Args args(command, request.options);
  io::Transaction files(context.files);
  std::vector<std::string> warnings;
  const auto warn = [&](std::string warning) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
  };
  Answer answer = command.run(args, {files, context.bounded, context.progress, warn});
  answer.warnings.insert(answer.warnings.begin(), warnings.begin(), warnings.end());
  answer.result.Set("warnings", answer.warnings);
  answer.report.warnings = std::move(answer.warnings);
  answer.report.command_line = args.CommandLine();
  answer.report.negative = answer.negative;
  if (request.html) files.Write(*request.html, report::RenderHtml(answer.report));
  files.Commit();
  if (files.standard_output()) answer.report.file = files.standard_output();
  return {command.name,
          args.CommandLine(),
          std::move(answer.result),
          std::move(answer.report),
          answer.negative ? 1 : 0,
          std::move(answer.steps)};
}

}  // namespace podplan::commands
