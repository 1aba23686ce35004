#pragma once

#include <string>
#include <vector>

#include "commands/command.h"
#include "hardware/system.h"

namespace podplan::commands {

// `system` with its levels set from the fabric file that it names. Throws InputError for any of `settings`, the --set
// options that it was loaded with, that the fabric would undo. Warns of what is weak in the fabric.
hardware::System WithFabricRates(hardware::System system, const Context& context,
                                 const std::vector<std::string>& settings);

}  // namespace podplan::commands
