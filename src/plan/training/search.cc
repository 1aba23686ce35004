#include "plan/training/search.h"

#include <algorithm>
#include <cmath>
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
    : space_(space),
      model_(model),
      run_(run),
      checkpoint_(CheckpointSize(model.setting())),
      roomy_((model.setting().constants == nullptr ? 1 : 1 - kMemoryMargin) * model.setting().system.gpu().memory) {
  constexpr double kStride = 1.02;
  for (int gpus = space.gpus(); gpus > most_useful_gpus_;) {
    const int fewer = static_cast<int>(gpus / kStride);
    most_useful_gpus_ = std::max(most_useful_gpus_, gpus * std::max(Kept(gpus), Kept(fewer + 1)));
    gpus = fewer;
  }
}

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

// The share of its time that a job of this size keeps.
double TrainingSearch::Kept(int gpus) const {
  return run_.reliability ? SteadyGoodput(*run_.reliability, gpus, checkpoint_) : 1;
}

// A floor on the pace in seconds. A sequence costs no more in a larger micro-batch, so pricing one of those keeps it a
// floor. A search for the leanest needs only an order: the fewest tokens on a GPU first.
double TrainingSearch::Promise(const TrainingSplit& layer, int micro_batch_priced) {
  TrainingSplit split = layer;
  double passes = std::numeric_limits<double>::infinity();
  for (const int dp : space_.Dps(layer)) {
    split.dp = dp;
    if (space_.MostStages(split) < space_.FewestStages()) continue;
    const double micro_batches = split.MicroBatches(model_.setting().job);
    const double useful = micro_batches * split.stage_gpus() / most_useful_gpus_;
    if (useful >= passes) continue;
    const double least = space_.LeastPasses(split);
    if (least >= passes) continue;
    const double lag = micro_batches * model_.Lag(split.stage_gpus()) / space_.MostStages(split);
    passes = std::min(passes, std::max(least + lag, useful));
  }
  if (shapes_ == 0 || std::isinf(passes)) return passes * layer.micro_batch * layer.micro_batch / (layer.tp * layer.cp);
  split.micro_batch = micro_batch_priced;
  return passes * model_.LeastWork(split).value() * layer.micro_batch / micro_batch_priced;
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
    int last_priced = space_.MicroBatches().front();
    for (const int micro_batch : space_.MicroBatches()) {
      layer.micro_batch = micro_batch;
      if (Seconds(Promise(layer, last_priced)) > most_pace_) continue;
      branches.push({Promise(layer, micro_batch), branch.layer, micro_batch});
      last_priced = micro_batch;
    }
  }
}

// Recomputation only ever costs time, so more of it is tried only if less left some split short of memory.
void TrainingSearch::VisitLayer(const TrainingSplit& layer) {
  std::optional<training::Recompute> level;
  std::optional<Seconds> without_graphs;
  for (const TrainingSplit& split : space_.Kernels(layer)) {
    if (split.recompute != level) {
      if (level && !cramped_) return;
      level = split.recompute;
      cramped_ = false;
      without_graphs.reset();
    }
    const Floor floor = model_.FloorOf(split);
    if (!split.cuda_graphs) without_graphs = floor.work;
    if (!split.cuda_graphs || !without_graphs || floor.work < (1 - kLeastGraphGain) * *without_graphs)
      VisitKernels(split, floor);
  }
}

// Fewer stages have more work each, so the inner loop ends at the first that is too slow even without a bubble.
void TrainingSearch::VisitKernels(TrainingSplit split, const Floor& floor) {
  for (const int dp : space_.Dps(split)) {
    split.dp = dp;
    const int micro_batches = split.MicroBatches(model_.setting().job);
    for (split.pp = space_.MostStages(split); split.pp >= space_.FewestStages(); --split.pp) {
      const Seconds slot = floor.work / split.pp;
      if (slot * micro_batches > most_pace_) break;
      const Seconds least = slot * (micro_batches + space_.LeastBubble(split));
      if (least > most_pace_ ||
          least + slot * micro_batches * model_.Lag(split.gpus()) > most_pace_ * Kept(split.gpus()))
        continue;
      if (MayFit(model_.LeastMemory(floor, space_.MostSharded(split))) && space_.AllowsShape(split))
        VisitShape(split, floor);
    }
  }
}

void TrainingSearch::VisitShape(const TrainingSplit& shape, const Floor& floor) {
  const std::vector<int> segments = space_.Segments(shape);
  if (segments.empty()) return;
  const double kept = Kept(shape.gpus());
  for (const TrainingSplit& scheduled : space_.Schedules(shape)) {
    if (model_.LeastStep(scheduled) <= most_pace_ * kept) VisitSchedule(scheduled, floor, segments);
  }
}

// BF16 moments take as long as FP32 ones, so they are tried only for their memory.
void TrainingSearch::VisitSchedule(const TrainingSplit& scheduled, const Floor& floor,
                                   const std::vector<int>& segments) {
  bool settled = false;
  for (TrainingSplit split : space_.Shardings(scheduled)) {
    if (split.bf16_moments && settled) continue;
    settled = false;
    if (!MayFit(model_.LeastMemory(floor, split))) continue;
    const Bytes needed = model_.MemoryOf(split).needed();
    if (!MayFit(needed)) continue;
    bool quick = false;
    for (const int segment : segments) {  // A smaller one is no quicker.
      split.segment = segment;
      if (!VisitSplit(split)) break;
      quick = true;
    }
    settled = !split.bf16_moments && shapes_ > 0 && (needed <= roomy_ || !quick);
  }
}

// Returns whether it is quick enough to keep.
bool TrainingSearch::VisitSplit(const TrainingSplit& split) {
  PricedSplit priced{split, model_.Price(split)};
  ++priced_;
  if (priced.step() > most_pace_) return false;
  priced.pace = priced.step() / Kept(split.gpus());
  priced.roomy = priced.estimate.memory.needed() <= roomy_;
  if (priced.pace <= most_pace_) Keep(priced);
  return priced.pace <= most_pace_;
}

bool TrainingSearch::MayFit(Bytes needed) {
  cramped_ = cramped_ || needed > roomy_ || shapes_ == 0;
  return needed <= most_memory_;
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
