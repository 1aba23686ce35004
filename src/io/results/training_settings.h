// The job that a training log describes, from the settings that its framework prints.
#pragma once

#include <string>
#include <string_view>

#include "io/results/printed.h"
#include "io/results/recorded_run.h"

namespace podplan::io {

// An RE2 pattern that is found in every line that ReadTrainingSetting knows.
std::string TrainingSettingCue();

// Returns whether the line gave any. torchtitan's and MLPerf's are kept under Megatron's names.
bool ReadTrainingSetting(std::string_view line, Settings& settings);

RecordedJob JobOfFramework(const Settings& settings, bool torchtitan);

}  // namespace podplan::io
