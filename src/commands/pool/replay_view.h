#pragma once

#include "base/value.h"
#include "commands/json_views.h"

namespace podplan::commands {

Document ReplayView(const Value& result);

}  // namespace podplan::commands
