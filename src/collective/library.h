#pragma once

#include <array>
#include <string_view>

#include "base/names.h"

namespace podplan::collective {

// NCCL (or RCCL) as nccl-tests calls it, or as a serving engine does: under CUDA graphs, with its own all-reduce for
// small messages.
enum class Library { kNccl, kVllm, kSglang, kTrtllm };
inline constexpr EnumNames<Library, 4> kLibraries{"library", {"nccl", "vllm", "sglang", "trtllm"}};

// Where a library has an all-reduce of its own.
struct OwnAllReduce {
  std::array<int, 7> ranks{};  // In one node.
  bool spans_rack = false;     // Also the nodes of one NVLink domain, from Blackwell on.
};
inline constexpr std::array<OwnAllReduce, kLibraries.names.size()> kOwnAllReduces = {
    {{}, {{2, 4, 6, 8}}, {{2, 3, 4, 5, 6, 7, 8}}, {{2, 4, 8}, true}}};

constexpr const OwnAllReduce& OwnAllReduceOf(Library library) {
  return kOwnAllReduces.at(static_cast<std::size_t>(library));
}

// What Cost::algorithm may be, besides the textbook's ring, tree and direct.
inline constexpr std::array<std::string_view, 6> kLibraryAlgorithms = {"nvls", "nvls_tree", "collnet",
                                                                       "pat",  "one_shot",  "two_shot"};

}  // namespace podplan::collective
