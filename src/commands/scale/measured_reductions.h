// The all-reduce times that `scale --measured` takes as typed, or from nccl-tests logs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands/args.h"
#include "plan/scale/sweep.h"

namespace podplan::commands {

// By rank count, each time that was typed, and the time at `size` from each run that is laid out as a TP group on
// `system` would be. Other runs get a warning. Throws InputError if the logs hold no sound all-reduce at all.
std::map<int, plan::MeasuredReduction> LoadMeasuredReductions(const Args& args, const Context& context,
                                                              const hardware::System& system, Bytes size,
                                                              std::vector<std::string>& warnings);

}  // namespace podplan::commands
