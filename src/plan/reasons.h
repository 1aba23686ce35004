// What a search says beside its best plan: why rivals lost, and what would change the choice.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "plan/compare.h"
#include "plan/what_if.h"

namespace podplan::plan {

// One named part of a step's time or a GPU's memory. Names are snake_case nouns: "synchronisation", "kv_cache".
template <typename T>
struct Part {
  std::string_view name;
  T amount;
};

// The part that grew most from `best` to `rival`, which list the same parts: "+2.7 ms of synchronisation". Empty if
// none grew.
std::string LargestIncrease(const std::vector<Part<Seconds>>& best, const std::vector<Part<Seconds>>& rival);

// kRule: the engine refuses it. kTarget: it misses a latency target. kSlower: it works, but scores lower.
enum class Loss { kRule, kMemory, kTarget, kSlower };
inline constexpr EnumNames<Loss, 4> kLosses{"loss", {"rule", "memory", "target", "slower"}};

struct Rival {
  std::string split;  // "TP16".
  Loss loss = Loss::kSlower;
  std::string reason;  // "+2.7 ms of synchronisation".
};

// A change of input under which another split wins.
struct Flip {
  std::string change;  // Reads after "with": "twice the GPU memory".
  std::string split;
  std::string flags;  // To add to the question, in place of any of the same name, to get that split.
};

}  // namespace podplan::plan
