// From the flags of `serve` or `train` to a run that constants can be fitted to.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "fit/measured_run.h"

namespace podplan::commands {

struct Predictor {
  Command command;                   // Declares the flags that can describe a run.
  std::vector<std::string> figures;  // Those that it predicts, named as in JSON.
  // What the flags leave open is settled once, as the planner would choose. Throws InputError if there is no such plan.
  fit::MeasuredRun (*run)(const Args& flags, const Context& context, std::vector<fit::Figure> measured) = nullptr;
};

const Predictor& ServingPredictor();
const Predictor& TrainingPredictor();

}  // namespace podplan::commands
