// Diagnoses as JSON.
#pragma once

#include "base/value.h"
#include "diagnose/nccl/diagnosis.h"
#include "diagnose/nccl/fleet.h"

namespace podplan::commands {

Value RunJson(const diagnose::Run& run, const diagnose::Diagnosis& diagnosis);
Value FleetJson(const diagnose::Fleet& fleet);

}  // namespace podplan::commands
