#include "plan/training/search.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace podplan::plan {
namespace {

using training::Floor;
using training::TrainingSplit;

constexpr double kSlowestListed = 1.5;    // Over the quickest.
constexpr double kLeastGraphGain = 0.01;  // Graphs that save less of a layer's time are not worth their trouble.

bool SameKind(const PricedSplit& a, const PricedSplit& b) {
  const auto kind = [](const PricedSplit& one) {
    const TrainingSplit& split = one.split;
    return std::tuple(split.zero, split.shard_copies, split.schedule, split.segment, one.roomy);
  };
  return SameShape(a.split, b.split) && kind(a) == kind(b);
}

// The pace of the `count`th quickest shape among `kept`, which is in order of pace.
std::optional<Seconds> PaceOfShape(const std::vector<PricedSplit>& kept, int count) {
  std::vector<const TrainingSplit*> seen;
  for (const PricedSplit& one : kept) {
    if (std::ranges::any_of(seen, [&](const TrainingSplit* other) { return SameShape(one.split, *other); })) continue;
    seen.push_back(&one.split);
    if (std::ssize(seen) == count) return one.pace;
  }
  return std::nullopt;
}

}  // namespace

TrainingSearch::TrainingSearch(TrainingSpace& space, training::StepModel& model, const RunLength& run)
    : space_(space), model_(model), run_(run), checkpoint_(CheckpointSize(model.setting())) {}

std::vector<PricedSplit> TrainingSearch::Quickest(int shapes, Seconds limit) {
  shapes_ = shapes;
  most_pace_ = limit;
  most_memory_ = model_.setting().system.gpu().memory;
  Walk();
  return std::exchange(kept_, {});
}

std::optional<PricedSplit> TrainingSearch::Leanest() {
  shapes_ = 0;
  most_pace_ = kNoLimit;
  most_memory_ = Bytes(std::numeric_limits<double>::max());
  Walk();
  return kept_.empty() ? std::nullopt : std::optional(std::exchange(kept_, {}).front());
}

// A floor on the step in seconds, were all the GPUs that the layer can use evenly busy. A sequence costs no more in a
// larger micro-batch, so pricing one of those keeps it a floor. A search for the leanest needs only an order: the
// fewest tokens on a GPU first.
double TrainingSearch::Promise(const TrainingSplit& layer, int micro_batch_priced) {
  TrainingSplit split = layer;
  int most_gpus = 0;
  for (const int dp : space_.Dps(layer)) {
    split.dp = dp;
    if (const int stages = space_.MostStages(split); stages >= space_.FewestStages())
      most_gpus = std::max(most_gpus, split.stage_gpus() * stages);
  }
  if (most_gpus == 0) return std::numeric_limits<double>::infinity();
  const double copies = 1.0 * most_gpus / (layer.tp * layer.cp);
  if (shapes_ == 0) return 1.0 * layer.micro_batch / (layer.tp * layer.cp) / most_gpus;
  split.micro_batch = micro_batch_priced;
  return model_.LeastWork(split).value() / micro_batch_priced * model_.setting().job.global_batch / copies;
}

// The most promising branch comes first, so that the limits fall early. A layer is first judged as a whole, and only
// then for each micro-batch.
void TrainingSearch::Walk() {
  struct Branch {
    double promise = 0;
    std::size_t layer = 0;
    int micro_batch = 0;  // 0 for all of them.

    bool operator>(const Branch& other) const {
      return std::tie(promise, layer, micro_batch) > std::tie(other.promise, other.layer, other.micro_batch);
    }
  };
  const TrainingSpace::Splits layers = space_.Layers();
  std::priority_queue<Branch, std::vector<Branch>, std::greater<>> branches;
  for (std::size_t index = 0; index < layers.size(); ++index)
    branches.push({Promise(layers[index], space_.MicroBatches().front()), index});
  while (!branches.empty() && Seconds(branches.top().promise) <= most_pace_) {
    const Branch branch = branches.top();
    branches.pop();
    TrainingSplit layer = layers[branch.layer];
    if (branch.micro_batch > 0) {
      layer.micro_batch = branch.micro_batch;
      VisitLayer(layer);
      continue;
    }
    for (const int micro_batch : space_.MicroBatches()) {
      layer.micro_batch = micro_batch;
      if (Seconds(Promise(layer, space_.MicroBatches().front())) > most_pace_) continue;
      branches.push({Promise(layer, micro_batch), branch.layer, micro_batch});
    }
  }
}

void TrainingSearch::VisitLayer(const TrainingSplit& layer) {
  std::optional<std::pair<training::Recompute, Seconds>> without_graphs;
  for (const TrainingSplit& split : space_.Kernels(layer)) {
    const Floor floor = model_.FloorOf(split);
    const bool idle_graphs = split.cuda_graphs && without_graphs && without_graphs->first == split.recompute &&
                             floor.work > (1 - kLeastGraphGain) * without_graphs->second;
    if (!split.cuda_graphs) without_graphs = {split.recompute, floor.work};
    if (!idle_graphs) VisitKernels(split, floor);
  }
}

// Fewer stages have more work each, so the inner loop ends at the first that is too slow even without a bubble.
void TrainingSearch::VisitKernels(TrainingSplit split, const Floor& floor) {
  const double sequences = 1.0 * model_.setting().job.global_batch / split.micro_batch;
  split.bf16_moments = space_.Moments().back();
  for (const int dp : space_.Dps(split)) {
    split.dp = dp;
    for (split.pp = space_.MostStages(split); split.pp >= space_.FewestStages(); --split.pp) {
      const Seconds slot = floor.work / split.pp;
      if (slot * (sequences / dp) > most_pace_) break;
      const double slots = sequences / dp * (1 + model_.Lag(split.gpus())) + space_.LeastBubble(split.pp);
      if (slot * slots > most_pace_) continue;
      split.zero = 3;
      if (model_.LeastMemory(floor, split) <= most_memory_ && space_.AllowsShape(split)) VisitShape(split, floor);
    }
  }
}

void TrainingSearch::VisitShape(const TrainingSplit& shape, const Floor& floor) {
  const std::vector<int> segments = space_.Segments(shape);
  if (segments.empty()) return;
  for (const TrainingSplit& sharded : space_.Shardings(shape)) {
    if (model_.LeastMemory(floor, sharded) > most_memory_) continue;
    for (TrainingSplit split : space_.Schedules(sharded)) {
      if (model_.LeastStep(split) > most_pace_) continue;
      for (const int segment : segments) {
        split.segment = segment;
        VisitSchedule(split);
      }
    }
  }
}

bool TrainingSearch::Roomy(const training::Memory& memory) const {
  const training::Setting& setting = model_.setting();
  return memory.needed() <= (setting.constants == nullptr ? 1 : 1 - kMemoryMargin) * setting.system.gpu().memory;
}

void TrainingSearch::VisitSchedule(TrainingSplit split) {
  for (const bool bf16_moments : space_.Moments()) {
    split.bf16_moments = bf16_moments;
    if (model_.MemoryOf(split).needed() > most_memory_) continue;
    PricedSplit priced{split, model_.Price(split)};
    ++priced_;
    priced.pace = priced.step() / (run_.reliability ? SteadyGoodput(*run_.reliability, split.gpus(), checkpoint_) : 1);
    priced.roomy = Roomy(priced.estimate.memory);
    if (priced.pace > most_pace_) return;
    Keep(priced);
    if (priced.roomy) return;
  }
}

void TrainingSearch::Keep(const PricedSplit& priced) {
  if (shapes_ == 0) {
    if (kept_.empty() || priced.estimate.memory.needed() < most_memory_ || priced.pace < kept_.front().pace)
      kept_ = {priced};
    most_memory_ = priced.estimate.memory.needed();
    return;
  }
  if (const auto same = std::ranges::find_if(kept_, [&](const PricedSplit& one) { return SameKind(one, priced); });
      same != kept_.end()) {
    if (same->pace <= priced.pace) return;
    kept_.erase(same);
  }
  kept_.insert(std::ranges::upper_bound(kept_, priced.pace, {}, &PricedSplit::pace), priced);
  const Seconds quickest = kept_.front().pace;
  const Seconds slowest = kSlowestListed * quickest;
  Seconds might_lead = (1 + kMostPaidForRoom) * quickest;
  if (const auto roomy = std::ranges::find_if(kept_, &PricedSplit::roomy); roomy != kept_.end()) {
    might_lead = std::min(might_lead, (1 + kWidestTie + kIndifference) * roomy->pace);
  }
  most_pace_ = std::min(most_pace_, std::clamp(PaceOfShape(kept_, shapes_).value_or(slowest), might_lead, slowest));
  std::erase_if(kept_, [&](const PricedSplit& one) { return one.pace > most_pace_; });
}

}  // namespace podplan::plan
