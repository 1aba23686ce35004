#pragma once

#include "commands/command.h"

namespace podplan::commands {

Command ServeReplayCommand();

}  // namespace podplan::commands
