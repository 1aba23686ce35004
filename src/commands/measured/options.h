// The flags with which a user completes what a result or a log leaves out.
#pragma once

#include <vector>

#include "commands/args.h"
#include "io/results/recorded_run.h"

namespace podplan::commands {

// --model, --gpus, and those of `serve` and `train` that describe a job. None has a default, since the files come
// first.
std::vector<Option> JobOptions();

// Those that were given.
io::Flags JobFlags(const Args& args);

}  // namespace podplan::commands
