// A training job's options, for `train` and for the commands that judge hardware or runs by one.
#pragma once

#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "plan/training/question.h"

namespace podplan::commands {

// The job itself. --global-batch has no default, so giving it can be what asks for a training workload.
std::vector<Option> TrainingOptions(bool required);
std::vector<Option> TrainingPinOptions();
std::vector<Option> TrainingRunOptions();  // The whole run.

// From TrainingOptions(), --ideal, and those of the other options that the command declares. Throws InputError for a
// job that the framework cannot run.
plan::TrainingQuestion ReadTrainingQuestion(const Args& args, model::Model model);

}  // namespace podplan::commands
