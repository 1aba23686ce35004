// The options that say how a serving plan is to be started, which `serve` and `serve replay` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "plan/launch/launch.h"

namespace podplan::commands {

// --launcher, --image and --save.
std::vector<Option> LaunchOptions();

class LaunchWriter {
 public:
  // `served` is the model as it was planned for, after --weights.
  LaunchWriter(const Args& args, const Context& context, const model::Model& served);

  // Empty where the user must name one, as $MODEL.
  const std::optional<std::string>& checkpoint() const { return checkpoint_; }

  std::string Script(serving::Launch launch) const;

  // Once the report is made, for the plan that it leads with. Writes --save; without that, a Slurm or Kubernetes script
  // is the command's whole text output, to be piped on. Does neither for a negative answer.
  void Deliver(const std::string& script, Answer& answer) const;

 private:
  const Args& args_;
  const Context& context_;
  std::optional<std::string> checkpoint_;
};

}  // namespace podplan::commands
