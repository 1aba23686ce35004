// A serving question as the options of a command describe it. `serve` shares them with the commands that judge
// hardware, or explain a run, by a serving job.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "plan/serving/answer.h"

namespace podplan::commands {

// The requests, the targets, and the engine with its settings. A command that takes them also declares ModelOption()
// and IdealOption().
std::vector<Option> ServingOptions();

// --rate, --concurrency and their kin. Without them, the load is as high as the targets allow.
std::vector<Option> ServingLoadOptions();

// --mode, --phase, and the sizes of each pool.
std::vector<Option> ServingPinOptions();

// From ServingOptions(), and from the other two sets and --goal and --price where the command declares them. The job
// has no system or GPUs yet, and the question no price.
plan::ServingQuestion ReadServingQuestion(const Args& args, const Context& context, std::vector<std::string>& warnings);

// --gpus, for a job that has its system and pins. By default one node or, if the count is `open`, as many as are
// searched.
int ReadGpus(const Args& args, const plan::ServingJob& job, bool open);

// --price: none, or one for each of so many systems.
std::vector<double> ReadPrices(const Args& args, std::size_t systems);

// The parts of that reader. ReadPins needs the job's model and spare replicas.
serving::EngineSettings ReadEngineSettings(const Args& args, const model::Model& model);
std::vector<Option> EngineSettingOptions();
void ReadPins(const Args& args, plan::ServingJob& job);

// `options`, all under one heading.
std::vector<Option> InGroup(const std::string& group, std::vector<Option> options);

}  // namespace podplan::commands
