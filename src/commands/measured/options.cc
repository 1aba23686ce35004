#include "commands/measured/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/quantity.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "commands/train/question.h"

namespace podplan::commands {
namespace {

// `serve` and `train` each check the value again, so a flag that they share allows here what either does.
void AddOrWiden(Option option, std::string_view heading, std::vector<Option>& options) {
  const auto same = std::ranges::find(options, option.name, &Option::name);
  if (same == options.end()) {
    if (!option.fallback.empty()) option.help += fmt::format("; {} unless the files say", option.fallback);
    option.fallback.clear();
    option.suggested.clear();
    option.required = false;
    option.group = heading;
    options.push_back(std::move(option));
    return;
  }
  same->group = "Any run";
  same->most = std::max(same->most, option.most);
  for (const std::string& choice : option.choices) {
    if (std::ranges::count(same->choices, choice) == 0) same->choices.push_back(choice);
  }
}

}  // namespace

std::vector<Option> JobOptions() {
  std::vector<Option> options = {
      ModelOption(/*required=*/false),
      {.name = "gpus", .type = Type::kInteger, .help = "GPUs that the run had", .most = kMostGpus}};
  for (Option& option : options) option.group = "Any run";
  for (const std::vector<Option>& some : {ServingPinOptions(), ServingOptions(), ServingLoadOptions()}) {
    for (const Option& option : some) {
      const bool only_for_planning = option.type == Type::kTime || option.name == "spare" || option.name == "phase";
      if (!only_for_planning) AddOrWiden(option, "A serving benchmark", options);
    }
  }
  for (const std::vector<Option>& some : {TrainingOptions(/*required=*/false), TrainingPinOptions()}) {
    for (const Option& option : some) AddOrWiden(option, "A training run", options);
  }
  return options;
}

io::Flags JobFlags(const Args& args) {
  io::Flags flags;
  for (const Option& option : JobOptions()) {
    if (args.Given(option.name)) flags[option.name] = args.Typed(option.name).front();
  }
  return flags;
}

}  // namespace podplan::commands
