// The settings that training frameworks print.
#pragma once

#include <string>
#include <string_view>

#include "io/results/printed.h"

namespace podplan::io {

// An RE2 pattern that is found in every line that ReadTrainingSetting knows.
std::string TrainingSettingCue();

// Returns whether the line gave any. torchtitan's and MLPerf's are kept under Megatron's names.
bool ReadTrainingSetting(std::string_view line, Settings& settings);

}  // namespace podplan::io
