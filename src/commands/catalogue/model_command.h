#pragma once

#include "commands/command.h"

namespace podplan::commands {

Command ModelCommand();

}  // namespace podplan::commands
