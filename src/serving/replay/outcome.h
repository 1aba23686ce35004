// What became of one request in a replay, and where its time went.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "base/names.h"
#include "base/units.h"

namespace podplan::serving {

// The first five make up the time to first token, and the rest the time from there to the last.
enum class Delay {
  kOtherPrompts,  // Waiting for the pass under way, and for the prompts ahead.
  kKvRoom,
  kSequenceCap,
  kPrefill,   // With the front end.
  kTransfer,  // Of KV, from a prefill pool or an offload tier.
  kDecode,
  kInterruption,  // What others' prompts add to its passes.
  kPreemption,    // Waiting and being prefilled again after giving up its KV.
};
inline constexpr std::size_t kDelayCount = 8;
inline constexpr EnumNames<Delay, kDelayCount> kDelays{
    "delay",
    {"prompts_ahead", "kv_room", "sequence_cap", "prefill", "kv_transfer", "decode", "other_prompts", "preemption"}};

inline std::vector<Delay> DelaysFrom(Delay first, Delay last) {
  std::vector<Delay> delays;
  for (int delay = static_cast<int>(first); delay <= static_cast<int>(last); ++delay)
    delays.push_back(static_cast<Delay>(delay));
  return delays;
}

class Delays {
 public:
  Seconds& operator[](Delay delay) { return parts_[static_cast<std::size_t>(delay)]; }
  Seconds operator[](Delay delay) const { return parts_[static_cast<std::size_t>(delay)]; }

  Seconds queueing() const { return Sum(Delay::kOtherPrompts, Delay::kSequenceCap); }
  Seconds ttft() const { return Sum(Delay::kOtherPrompts, Delay::kTransfer); }
  Seconds generation() const { return Sum(Delay::kDecode, Delay::kPreemption); }

  void Add(const Delays& other, double times) {
    for (std::size_t part = 0; part < kDelayCount; ++part) parts_[part] += other.parts_[part] * times;
  }

  Seconds Sum(Delay first, Delay last) const {
    Seconds sum;
    for (auto part = static_cast<std::size_t>(first); part <= static_cast<std::size_t>(last); ++part)
      sum += parts_[part];
    return sum;
  }

 private:
  std::array<Seconds, kDelayCount> parts_{};
};

struct Outcome {
  Delays delays;
  int cached = 0;   // Prompt tokens that were not computed,
  int fetched = 0;  // and those of them that came from an offload tier.
  int preemptions = 0;
  bool completed = false;  // A request is refused if a replica cannot hold it even alone.
};

}  // namespace podplan::serving
