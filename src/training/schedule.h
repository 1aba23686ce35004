// The order in which a pipeline runs its passes: 1F1B, interleaved where there are virtual stages.
#pragma once

#include <vector>

#include "base/units.h"

namespace podplan::training {

struct Pipeline {
  int stages = 1;
  int virtual_stages = 1;
  int micro_batches = 1;
};

// The share of the pipeline's slots that hold work, were all stages equal.
double Utilisation(const Pipeline& pipeline);

// The forward passes, of one chunk each, that `rank` runs before it starts to alternate with backward passes.
int WarmUp(const Pipeline& pipeline, int rank);

// One micro-batch through all of a rank's chunks.
struct RankTime {
  Seconds forward;
  Seconds backward;
};

struct Slot {
  int rank = 0;
  int micro_batch = 0;
  bool backward = false;
  Seconds start;
  Seconds end;
};

// Plays the schedule out, each pass starting once its rank is free and its input has come. With virtual stages, the
// stages must divide the micro-batches.
std::vector<Slot> Play(const Pipeline& pipeline, const std::vector<RankTime>& ranks);

}  // namespace podplan::training
