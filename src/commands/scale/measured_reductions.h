// The all-reduce times that `scale --measured` takes from nccl-tests logs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collective/cost.h"
#include "commands/args.h"
#include "hardware/system.h"

namespace podplan::commands {

struct MeasuredReduction {
  collective::Cost cost;
  std::string source;  // "pair.log:12".
  std::string gpu;     // As the log names it; may be empty.
};

// By rank count, the time at `size` from each --measured run that is laid out as a TP group on `system` would be. Other
// runs get a warning. Throws InputError if the logs hold no sound all-reduce at all.
std::map<int, MeasuredReduction> LoadMeasuredReductions(const Args& args, const Context& context,
                                                        const hardware::System& system, Bytes size,
                                                        std::vector<std::string>& warnings);

}  // namespace podplan::commands
