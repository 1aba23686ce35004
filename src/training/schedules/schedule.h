// The order in which a pipeline runs its passes. Each schedule's file fills in one ScheduleTraits: its bubble, the
// activations that it holds, and the order from which its timeline is played.
#pragma once

#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/units.h"

namespace podplan::training {

enum class Schedule { k1F1B, kInterleaved, kZeroBubble, kZbv, kDualPipe, kDualPipeV };
inline constexpr auto kScheduleAliases =
    std::to_array<Alias>({{"interleaved1f1b", "interleaved"}, {"zb1p", "zero-bubble"}, {"zbvzerobubble", "zbv"}});
inline constexpr EnumNames<Schedule, 6> kSchedules{
    "schedule", {"1f1b", "interleaved", "zero-bubble", "zbv", "dualpipe", "dualpipev"}, kScheduleAliases};

struct Pipeline {
  Schedule schedule = Schedule::k1F1B;
  int stages = 1;
  int virtual_stages = 1;  // The chunks of one rank that a micro-batch passes through.
  int micro_batches = 1;
};

// One micro-batch through all of a rank's chunks.
struct RankTime {
  Seconds forward;
  Seconds backward;  // Whole.
  Seconds weights;   // The part of `backward` that no other rank waits for: the weights' gradients.

  Seconds total() const { return forward + backward; }
};

// kBackward is kInputs and kWeights in one.
enum class PassKind { kForward, kBackward, kInputs, kWeights };

// Micro-batches go through a chunk in order, so a pass need not name one. kWeights finishes the oldest kInputs.
struct Pass {
  PassKind kind = PassKind::kForward;
  int level = 0;  // Which of the rank's chunks.
};

// How the model's chunks are dealt to the ranks.
enum class Fold {
  kRounds,    // First rank to last, again and again.
  kV,         // Out and back, so that the first rank has both ends of the model.
  kMirrored,  // Two copies of the model run in opposite directions, each with half of the micro-batches.
};

struct ScheduleTraits {
  std::string_view title;
  std::string_view launched_by;  // Completes "it runs in".
  Fold fold = Fold::kRounds;
  int fewest_virtual_stages = 1;
  int most_virtual_stages = 1;
  bool splits_backward = false;  // It fills bubbles with the weights' gradients.
  bool pairs_passes = false;     // It is made to hide one micro-batch's traffic behind another's compute.

  // What it needs of a pipeline that this one lacks, such as "an even number of stages"; empty for nothing.
  std::string_view (*lacks)(const Pipeline& pipeline) = nullptr;
  // The busiest rank's idle time in a step, where each of the others takes `other`.
  Seconds (*bubble)(const Pipeline& pipeline, const RankTime& other) = nullptr;
  // The most micro-batches whose activations `rank` holds, each through all of its chunks.
  double (*held)(const Pipeline& pipeline, int rank) = nullptr;
  std::vector<Pass> (*order)(const Pipeline& pipeline, int rank) = nullptr;
};

const ScheduleTraits& TraitsOf(Schedule schedule);

extern const ScheduleTraits k1F1B, kInterleaved, kZeroBubble, kZbv, kDualPipe, kDualPipeV;

// The rank that holds `chunk`, counted from the input on. With kMirrored, that of the first copy.
int RankOfChunk(Fold fold, int stages, int chunk);

// The share of the pipeline's time that holds work, were all stages equal and a backward pass twice a forward one.
double Utilisation(const Pipeline& pipeline);

}  // namespace podplan::training
