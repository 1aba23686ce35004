// What the views of the fabric commands share.
#pragma once

#include <string>

#include "base/value.h"
#include "commands/json_views.h"

namespace podplan::commands {

// From Drawing().
Chart FabricChart(const std::string& title, const Value& drawing);

// `currency` may be null.
std::string Money(const Value& amount, const Value& currency);

Document FabricSimulateView(const Value& result);
Document FabricCompareView(const Value& result);

}  // namespace podplan::commands
