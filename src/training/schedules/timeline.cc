#include "training/schedules/timeline.h"

#include <algorithm>
#include <deque>

namespace podplan::training {
namespace {

class Player {
 public:
  Player(const Pipeline& pipeline, Fold fold, const std::vector<RankTime>& times)
      : pipeline_(pipeline), fold_(fold), micro_batches_(pipeline.micro_batches) {
    for (int rank = 0; rank < pipeline.stages; ++rank) {
      ranks_.push_back({.time = times[rank],
                        .order = TraitsOf(pipeline.schedule).order(pipeline, rank),
                        .forwards = std::vector<int>(pipeline.virtual_stages),
                        .backwards = std::vector<int>(pipeline.virtual_stages)});
    }
  }

  std::vector<Slot> Run() {
    for (bool moved = true; moved;) {
      moved = false;
      for (int rank = 0; rank < pipeline_.stages; ++rank) {
        while (RunNext(rank)) moved = true;
      }
    }
    return std::move(slots_);
  }

 private:
  struct Rank {
    RankTime time;
    std::vector<Pass> order;
    std::vector<int> forwards;  // Passes run so far, by level.
    std::vector<int> backwards;
    std::deque<int> awaiting_weights;  // Micro-batches.
    std::size_t done = 0;
    Seconds free_at;
  };
  struct MicroBatch {
    int position = 0;  // On its way out through every chunk and back.
    Seconds ready_at;
  };

  Seconds Length(const RankTime& time, PassKind kind) const {
    const Seconds whole = kind == PassKind::kForward    ? time.forward
                          : kind == PassKind::kBackward ? time.backward
                          : kind == PassKind::kInputs   ? time.backward - time.weights
                                                        : time.weights;
    return whole / pipeline_.virtual_stages;
  }

  void Occupy(int index, int micro_batch, PassKind kind, Seconds not_before) {
    Rank& rank = ranks_[index];
    const Seconds start = std::max(rank.free_at, not_before);
    rank.free_at = start + Length(rank.time, kind);
    slots_.push_back({index, micro_batch, kind, start, rank.free_at});
    ++rank.done;
  }

  // False if the rank has finished, or must wait.
  bool RunNext(int index) {
    Rank& rank = ranks_[index];
    if (rank.done == rank.order.size()) return false;
    const auto [kind, level] = rank.order[rank.done];
    if (kind == PassKind::kWeights) {
      Occupy(index, rank.awaiting_weights.front(), kind, {});
      rank.awaiting_weights.pop_front();
      return true;
    }
    const int stages = pipeline_.stages;
    const int chunk = level * stages + RankOfChunk(fold_, stages, level * stages + index);
    const bool forward = kind == PassKind::kForward;
    int& nth = (forward ? rank.forwards : rank.backwards)[level];
    MicroBatch& input = micro_batches_[nth];
    if (input.position != (forward ? chunk : 2 * stages * pipeline_.virtual_stages - 1 - chunk)) return false;
    Occupy(index, nth, kind, input.ready_at);
    input = {input.position + 1, rank.free_at};
    if (kind == PassKind::kInputs) rank.awaiting_weights.push_back(nth);
    ++nth;
    return true;
  }

  Pipeline pipeline_;
  Fold fold_;
  std::vector<Rank> ranks_;
  std::vector<MicroBatch> micro_batches_;
  std::vector<Slot> slots_;
};

// Half of the ranks run half of the micro-batches as a V, through chunks that are whole stages. The other half mirror
// them.
std::vector<Slot> PlayMirrored(const Pipeline& pipeline, std::vector<RankTime> ranks) {
  const Pipeline half{pipeline.schedule, pipeline.stages / 2, 2, pipeline.micro_batches / 2};
  for (RankTime& time : ranks) time = {2 * time.forward, 2 * time.backward, 2 * time.weights};
  std::vector<Slot> slots;
  for (const Slot& slot : Player(half, Fold::kV, ranks).Run()) {
    slots.push_back(slot);
    slots.push_back(
        {pipeline.stages - 1 - slot.rank, half.micro_batches + slot.micro_batch, slot.kind, slot.start, slot.end});
  }
  return slots;
}

}  // namespace

std::vector<Slot> Play(const Pipeline& pipeline, const std::vector<RankTime>& ranks) {
  const Fold fold = TraitsOf(pipeline.schedule).fold;
  return fold == Fold::kMirrored ? PlayMirrored(pipeline, ranks) : Player(pipeline, fold, ranks).Run();
}

}  // namespace podplan::training
