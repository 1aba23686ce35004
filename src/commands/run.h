// The one function that every shell calls: a request in, a result out.
#pragma once

#include <string>
#include <vector>

#include "base/names.h"
#include "base/value.h"
#include "commands/args.h"
#include "commands/command.h"

namespace podplan::commands {

struct Request {
  std::string command;
  TypedOptions options;
  std::optional<std::string> html;  // Where to write the report as a page.
};

struct Result {
  std::string command;       // As declared, however the request spelt it.
  std::string command_line;  // Repeats the request.
  Value json;                // With its `warnings` list.
  report::Document report;
  int status = 0;  // 0 for an answer, 1 for a negative one.
  std::vector<NextStep> steps;
};

inline constexpr EnumNames<FileKind, 13> kFileKinds{
    "kind of file",
    {"model", "system", "fabric", "topology", "parts", "nccl_log", "probe_log", "run_log", "run_table", "traffic",
     "job_mix", "pool", "pool_trace"}};

// In the order that help lists them.
const std::vector<Command>& Commands();

// Commands() as JSON: name, summary, examples, and options with their types, defaults, ranges and choices.
Value DescribeCommands();

// Throws InputError for bad input, and has then written no file. Safe to call from several threads.
Result Run(const Request& request, const Context& context);

}  // namespace podplan::commands
