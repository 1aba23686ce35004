// The sections that the reports of `serve` and `train` share. They read the JSON of commands/plan_json.h, and add
// nothing where there is nothing to say.
#pragma once

#include <string>

#include "base/value.h"
#include "commands/json_views.h"

namespace podplan::commands {

// "12.5 ms (10.9 ms to 14.8 ms)" from NAME_s and its range; the time alone where there is no range.
std::string ShowTimeAndRange(const Value& plan, const std::string& name);

// From one of `plans`.
void AddBreakdown(Document& document, const Value& plan, const std::string& time_heading);  // `time` and `memory`.
void AddGates(Document& document, const Value& plan);
void AddLaunch(Document& document, const Value& plan);

// From the whole result: the later `plans` whose `tie` is true, `rejected`, and `flips` unless that is null.
void AddTies(Document& document, const Value& result);
void AddRivals(Document& document, const Value& result);
void AddFlips(Document& document, const Value& result);

}  // namespace podplan::commands
