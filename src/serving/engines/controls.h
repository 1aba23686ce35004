// An engine's own names for what `explain` asks a user to look at or to change.
#pragma once

#include <string_view>

namespace podplan::serving {

struct Controls {
  // Settings.
  std::string_view max_seqs;
  std::string_view chunk_tokens;
  std::string_view memory_share;
  std::string_view eager;     // Turns CUDA graphs off.
  std::string_view no_cache;  // Turns the prefix cache off.

  // Gauges.
  std::string_view running;
  std::string_view kv_use;

  // A benchmark of equal requests, without its model, lengths and load. It ends in the option that names the result.
  std::string_view benchmark;
};

}  // namespace podplan::serving
