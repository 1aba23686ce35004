#pragma once

#include <string>

#include "training/setting.h"

namespace podplan::plan {

// A torchrun command, to run on every node, for Megatron-LM's pretrain_gpt.py or for torchtitan. It sets the split, the
// batch and the precision; the model's architecture, the data and the optimiser's settings are left to the user.
std::string TrainingLaunch(const training::Setting& setting, const training::TrainingSplit& split);

}  // namespace podplan::plan
