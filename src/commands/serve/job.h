// A serving question as the options of a command describe it. `serve` shares them with the commands that judge
// hardware, or explain a run, by a serving job.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "plan/serving/answer.h"

namespace podplan::commands {

// The engine and its settings, the requests and the targets. A command that takes them also declares ModelOption() and
// IdealOption().
std::vector<Option> ServingOptions();

// --concurrency and --rate. Without them, the load is as high as the targets allow.
std::vector<Option> ServingLoadOptions();

// --mode, and the sizes of each pool.
std::vector<Option> ServingPinOptions();

// From ServingOptions(), and from the other two sets and --goal and --price where the command declares them. The job
// has no system or GPUs yet, and the question no price.
plan::ServingQuestion ReadServingQuestion(const Args& args, const Context& context, std::vector<std::string>& warnings);

}  // namespace podplan::commands
