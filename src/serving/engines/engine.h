#pragma once

#include "base/names.h"

namespace podplan::serving {

enum class Engine { kVllm, kSglang, kTrtllm };
inline constexpr EnumNames<Engine, 3> kEngines{"engine", {"vllm", "sglang", "trtllm"}};

}  // namespace podplan::serving
