#pragma once

#include <array>
#include <string_view>

#include "base/names.h"

namespace podplan::collective {

// NCCL (or RCCL) as nccl-tests calls it, or as a serving engine does: under CUDA graphs, with its own all-reduce for
// small messages.
enum class Library { kNccl, kVllm, kSglang, kTrtllm };
inline constexpr EnumNames<Library, 4> kLibraries{"library", {"nccl", "vllm", "sglang", "trtllm"}};

// What Cost::algorithm may be, besides the textbook's ring, tree and direct.
inline constexpr std::array<std::string_view, 6> kLibraryAlgorithms = {"nvls", "nvls_tree", "collnet",
                                                                       "pat",  "one_shot",  "two_shot"};

}  // namespace podplan::collective
