#pragma once

#include <vector>

#include "training/schedules/schedule.h"

namespace podplan::training {

struct Slot {
  int rank = 0;
  int micro_batch = 0;
  PassKind kind = PassKind::kForward;
  Seconds start;
  Seconds end;
};

// Plays the schedule out, each pass starting once its rank is free and its input has come. The pipeline must lack
// nothing that its schedule needs.
std::vector<Slot> Play(const Pipeline& pipeline, const std::vector<RankTime>& ranks);

}  // namespace podplan::training
