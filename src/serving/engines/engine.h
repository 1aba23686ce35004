#pragma once

#include "base/names.h"

namespace podplan::serving {

enum class Engine { kVllm, kSglang, kTrtllm };
inline constexpr Alias kEngineAliases[] = {{"TensorRT-LLM", "trtllm"}, {"sgl", "sglang"}};
inline constexpr EnumNames<Engine, 3> kEngines{"engine", {"vllm", "sglang", "trtllm"}, kEngineAliases};

}  // namespace podplan::serving
