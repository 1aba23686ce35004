#include "training/schedules/schedule.h"

#include <array>

namespace podplan::training {

const ScheduleTraits& TraitsOf(Schedule schedule) {
  static constexpr std::array kInOrderOfSchedules{&k1F1B, &kInterleaved, &kZeroBubble, &kZbv, &kDualPipe, &kDualPipeV};
  static_assert(kInOrderOfSchedules.size() == kSchedules.names.size());
  return *kInOrderOfSchedules[static_cast<std::size_t>(schedule)];
}

int RankOfChunk(Fold fold, int stages, int chunk) {
  const bool returning = fold == Fold::kV && chunk >= stages;
  return returning ? 2 * stages - 1 - chunk : chunk % stages;
}

double Utilisation(const Pipeline& pipeline) {
  const RankTime even{.forward = Seconds(1), .backward = Seconds(2), .weights = Seconds(1)};
  const Seconds work = pipeline.micro_batches * even.total();
  return work / (work + TraitsOf(pipeline.schedule).bubble(pipeline, even));
}

}  // namespace podplan::training
