// The parts that the answers of `serve` and `train` have in common, so that both have one shape:
//
//   evaluated; plans[], best first: split, gpus, fits, basis, tie, time[], memory[], gates[], launch; rejected[];
//   flips[]; tie_margin
#pragma once

#include <vector>

#include "base/value.h"
#include "commands/command.h"
#include "evidence/basis.h"
#include "plan/gates.h"
#include "plan/reasons.h"

namespace podplan::commands {

// --domain: scale-up domain sizes to compare, each made by hardware::WithScaleUpDomain.
Option DomainOption();

// `time` rows have name, time_s and share; `memory` rows have name, size_bytes and share. Empty parts are left out.
Value ToJson(const std::vector<plan::Part<Seconds>>& time);
Value ToJson(const std::vector<plan::Part<Bytes>>& memory);

Value ToJson(const std::vector<plan::Gate>& gates);  // name, outcome, finding, and the gate's figures.
Value ToJson(const plan::Rival& rival);              // split, code, reason.
Value ToJson(const std::vector<plan::Rival>& rivals);
Value ToJson(const std::vector<plan::Flip>& flips);  // change, split, flags.

// Sets NAME_s, NAME_low_s and NAME_high_s.
void SetTime(Value& object, const std::string& name, Seconds time, evidence::Spread spread);

}  // namespace podplan::commands
