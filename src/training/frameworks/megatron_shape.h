#pragma once

#include <string>

#include "training/frameworks/launch.h"

namespace podplan::training {

// Adds the flags of Megatron's pretrain_gpt.py that build `model`. Returns what they cannot express, such as "mamba2
// blocks"; empty for nothing.
std::string AddMegatronShape(const model::Model& model, int seq, Words& command);

}  // namespace podplan::training
