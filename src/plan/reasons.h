// What a search says beside its best plan: ties, why rivals lost, and what would change the choice.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "evidence/basis.h"
#include "hardware/system.h"

namespace podplan::plan {

// The median error that `spread` implies, as a share. Plans closer than this are a tie; 0 for the ideal model.
double TieMargin(evidence::Spread spread);

// Of two positive scores, such as step times or throughputs.
bool Tied(double a, double b, evidence::Spread spread);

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
};

struct ChangedSystem {
  std::string change;  // As in Flip.
  hardware::System system;
  bool regroups = false;  // It puts other GPUs together, where the rest only improve a part.
};

// The hardware changes worth searching again with, for a job on `gpus`: memory, the scale-up link and domain, and the
// network. Leaves out those that the job could not notice.
std::vector<ChangedSystem> HardwareChanges(const hardware::System& system, int gpus);

// All of those changes at once, but for the ones that regroup. No plan is slower or fits less well on it than on any
// one.
hardware::System WithAllImproved(const hardware::System& system);

}  // namespace podplan::plan
