#pragma once

#include "evidence/situation.h"
#include "hardware/system.h"

namespace podplan::hardware {

// Adds the GPU, and the links that a job on `gpus` neighbouring GPUs crosses.
void Describe(const System& system, int gpus, evidence::Situation& situation);

// "hopper GPUs".
std::string GenerationTrait(const Gpu& gpu);

}  // namespace podplan::hardware
