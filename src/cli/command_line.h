#pragma once

#include <string>
#include <variant>
#include <vector>

#include "commands/run.h"
#include "server/server.h"

namespace podplan::cli {

struct Question {
  commands::Request request;
  bool json = false;
  bool csv = false;
  bool details = false;
};

// Text to print and be done: help, the version or the completion script.
struct Notice {
  std::string text;
};

using Intent = std::variant<Question, Notice, server::Address>;

// Throws InputError. Values are left as typed, for the api module to check.
Intent ParseCommandLine(const std::vector<std::string>& words);

}  // namespace podplan::cli
