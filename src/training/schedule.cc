#include "training/schedule.h"

#include <algorithm>

namespace podplan::training {
namespace {

struct Pass {
  int micro_batch = 0;
  int position = 0;  // On the micro-batch's way out through every chunk and back.
};

// The pass that `rank` runs as its `index`th. Micro-batches go through each of its chunks in rounds of `stages`.
Pass PassAt(const Pipeline& p, int rank, int index) {
  const int each_way = p.micro_batches * p.virtual_stages;
  const int warm_up = WarmUp(p, rank);
  const bool cooling = index >= 2 * each_way - warm_up;
  const bool backward = cooling || (index >= warm_up && (index - warm_up) % 2 == 1);
  const int steady = (index - warm_up) / 2;
  const int nth = cooling ? index - each_way : backward ? steady : index < warm_up ? index : warm_up + steady;

  const int chunks = p.stages * p.virtual_stages;
  const int level = nth / p.stages % p.virtual_stages;
  return {.micro_batch = nth / chunks * p.stages + nth % p.stages,
          .position = level * p.stages + (backward ? chunks + p.stages - 1 - rank : rank)};
}

}  // namespace

double Utilisation(const Pipeline& pipeline) {
  const double slots = 1.0 * pipeline.micro_batches * pipeline.virtual_stages;
  return slots / (slots + pipeline.stages - 1);
}

int WarmUp(const Pipeline& p, int rank) {
  const int later = p.stages - 1 - rank;
  if (p.virtual_stages == 1) return std::min(later, p.micro_batches);
  return std::min(2 * later + (p.virtual_stages - 1) * p.stages, p.micro_batches * p.virtual_stages);
}

std::vector<Slot> Play(const Pipeline& pipeline, const std::vector<RankTime>& ranks) {
  struct Progress {
    int done = 0;
    Seconds at;
  };
  std::vector<Progress> of_rank(pipeline.stages);
  std::vector<Progress> of_micro_batch(pipeline.micro_batches);
  const int passes = 2 * pipeline.micro_batches * pipeline.virtual_stages;
  std::vector<Slot> slots;
  for (bool moved = true; moved;) {
    moved = false;
    for (int rank = 0; rank < pipeline.stages; ++rank) {
      for (Progress& gpu = of_rank[rank]; gpu.done < passes; moved = true) {
        const Pass pass = PassAt(pipeline, rank, gpu.done);
        Progress& input = of_micro_batch[pass.micro_batch];
        if (input.done != pass.position) break;
        const bool backward = pass.position >= pipeline.stages * pipeline.virtual_stages;
        const Seconds start = std::max(gpu.at, input.at);
        const Seconds end = start + (backward ? ranks[rank].backward : ranks[rank].forward) / pipeline.virtual_stages;
        slots.push_back({rank, pass.micro_batch, backward, start, end});
        gpu = {gpu.done + 1, end};
        input = {input.done + 1, end};
      }
    }
  }
  return slots;
}

}  // namespace podplan::training
