// What a file is, as the readers see it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.h"
#include "server/question.h"

namespace podplan::server {

struct Recognised {
  std::optional<commands::FileKind> kind;  // Also set for a faulty file that is clearly meant as one.
  std::string summary;                     // "Qwen3-8B, 8.19 B, bf16, 16.4 GB"
  std::string problem;                     // Why it cannot be used; empty if it can.
  std::vector<std::string> uses;           // The other files, or folders, that it refers to.
  std::optional<int> most_gpus;            // That a system or a fabric joins, if it has an end.
  bool unknown_gpu = false;                // A system that has links but no GPU to plan on.
};

Recognised Recognise(const std::string& name, RequestFiles& files);

}  // namespace podplan::server
