// A serving or a training job as options, for the commands that judge hardware by one.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "plan/fabric/model_job.h"

namespace podplan::commands {

// The options and pins of `serve` and `train`, each name once, without --model and --ideal. `with_needs` adds the load
// that serving must carry, and the length of a training run.
std::vector<Option> ModelJobOptions(bool with_needs);

// Training if --global-batch is given, and otherwise serving. Throws InputError for an option of the other kind of job.
plan::ModelJob ReadModelJob(const Args& args, const Context& context, std::vector<std::string>& warnings);

// Throws InputError at the first of `options` that was given.
void RefuseGiven(const Args& args, const std::vector<Option>& options, std::string_view problem, std::string_view fix);

// Without those that `others` also names.
std::vector<Option> Except(std::vector<Option> options, const std::vector<Option>& others);

// The split and the figures of a plan, as members of `object`.
void AddJobFigures(Value& object, const plan::JobFigures& figures);

}  // namespace podplan::commands
