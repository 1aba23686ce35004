// A priced split of a training job, and its names.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "plan/reasons.h"
#include "plan/training/question.h"
#include "training/evidence.h"
#include "training/placement.h"
#include "training/step.h"

namespace podplan::plan {

// The memory model's error, as a share of the GPU's memory.
inline constexpr double kMemoryMargin = 0.03;

// Plans closer than this are the same to anyone, so the simpler leads.
inline constexpr double kIndifference = 0.001;

// The most that a plan may be slower than the quickest and still lead: for room to start, and for better evidence.
inline constexpr double kMostPaidForRoom = 0.1;
inline constexpr double kWidestTie = 0.03;

// Two splits of one job share most of their error, so they tie only within kWidestTie. That is about what picking the
// quickest-looking split loses on measured runs.
inline double SplitTieMargin(evidence::Spread spread) { return std::min(kWidestTie, TieMargin(spread)); }

struct PricedSplit {
  training::TrainingSplit split;
  training::Estimate estimate;
  Seconds pace;        // What a search keeps low: the step, with its share of checkpoints and failures.
  bool roomy = false;  // It fits with kMemoryMargin to spare.

  Seconds step() const { return estimate.time.total(); }
};

struct WholeRun {
  double steps = 0;
  Seconds duration;
  evidence::Spread spread;
  std::optional<training::Goodput> goodput;
  Bytes checkpoint;
  int billed_gpus = 0;  // With the idle GPUs of its racks, and the spare nodes.
  double gpu_hours = 0;
  std::optional<double> cost;
};

struct TrainingPlan : PricedSplit {
  training::Placement placement;
  training::Evidence evidence;
  std::string refusal;  // The rule by which the framework would refuse a pinned split, if any.
  double mfu = 0;
  double tokens_per_s = 0;  // While it runs.
  std::optional<WholeRun> run;

  bool works() const { return estimate.fits && refusal.empty(); }
};

TrainingPlan Completed(const PricedSplit& priced, const training::Setting& setting, const RunLength& run);

// For a plan that works.
std::string LaunchOf(const TrainingPlan& plan, const training::Setting& setting);

// Whether two splits have the same sizes, and so the same ShapeName().
bool SameShape(const training::TrainingSplit& a, const training::TrainingSplit& b);

// "TP8 CP2 PP16 DP64": the sizes above 1.
std::string ShapeName(const training::TrainingSplit& split);

// The sizes, then whatever else sets the split apart: "TP8 PP4 DP2, 5 virtual stages, micro-batch 1, ZeRO 1".
std::string SplitName(const training::TrainingSplit& split);

std::vector<Part<Seconds>> PartsOf(const training::StepTime& time);
std::vector<Part<Bytes>> PartsOf(const training::Memory& memory);

// Those of the step, and what checkpoints and failures add to each.
std::vector<Part<Seconds>> PartsOfPace(const PricedSplit& priced);

}  // namespace podplan::plan
