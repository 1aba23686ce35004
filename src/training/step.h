// The time and memory of one training step. docs/model/training.md has the formulas.
#pragma once

#include <array>
#include <cstddef>
#include <unordered_map>
#include <vector>

#include "training/layer_memory.h"
#include "training/layer_time.h"
#include "training/layout.h"
#include "training/setting.h"
#include "training/sharding.h"

namespace podplan::training {

// On average over the stages. Communication counts only as far as it is not hidden.
struct StepTime {
  Work work;          // Over all micro-batches.
  Seconds pipeline;   // Transfers between stages.
  Seconds data;       // Gathering weights and summing gradients.
  Seconds imbalance;  // Waiting for the busiest stage.
  Seconds bubble;
  Seconds optimizer;
  Seconds jitter;  // Waiting for the slowest GPU.

  Seconds total() const { return work.total() + pipeline + data + imbalance + bubble + optimizer + jitter; }
};

// On one GPU at its peak.
struct Memory {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes activations;
  Bytes logits;
  Bytes buffers;
  Bytes reserve;  // For the libraries and for the allocator's fragments, which PyTorch does not count as allocated.

  Bytes allocated() const { return weights + gradients + optimizer + activations + logits + buffers; }
  Bytes needed() const { return allocated() + reserve; }
};

struct Estimate {
  StepTime time;
  Memory memory;  // Of the fullest GPU.
  bool fits = false;
};

struct StageEstimate {
  int layers = 0;
  RankTime time;  // With its waits.
  Memory memory;
};

// What a micro-batch needs of the whole model under one split of its layers, whatever the PP, DP and schedule.
struct Floor {
  Seconds work;
  ByKind<double> params;
  Bytes kept;
  Bytes working;  // On some GPU.
};

// Prices splits of one job. It remembers each part that splits share, so that all but the first few take a fraction of
// a microsecond. Splits must have no Violation() of a required rule. Not thread-safe: give each thread its own.
class StepModel {
 public:
  explicit StepModel(const Setting& setting) : machine_(setting), parameters_(setting) {}

  const Setting& setting() const { return machine_.setting(); }

  Estimate Price(const TrainingSplit& split);
  Memory MemoryOf(const TrainingSplit& split);  // As in Price(), at a part of the cost.

  // For each pipeline rank.
  std::vector<StageEstimate> Stages(const TrainingSplit& split);

  // What waiting for the slowest of `gpus` adds, as a share of the busiest stage's work.
  double Lag(int gpus) const;

  // Floors for a search, each closer and dearer than the last. The first is on Floor::work, whatever the recomputation
  // and graphs; the last is on the step, however the job is sharded and placed.
  Seconds LeastWork(TrainingSplit split);
  Floor FloorOf(const TrainingSplit& split);
  Bytes LeastMemory(const Floor& floor, const TrainingSplit& split) const;
  Seconds LeastStep(TrainingSplit split);

 private:
  using Key = std::array<int, 8>;
  struct HashKey {
    std::size_t operator()(const Key& key) const;
  };
  template <typename T>
  using Cache = std::unordered_map<Key, T, HashKey>;

  // What one micro-batch costs, however the layers are staged.
  struct Works {
    std::vector<Work> layers;  // By kind.
    Work embedding;
    Work loss;
    Seconds total;

    Work Of(const Stage& stage, double share) const;
  };
  struct Sizes {
    std::vector<LayerMemory> layers;
    double table_params = 0;
    double lookup_params = 0;  // Of further tables beside the embedding.
    Bytes loss;
    Bytes boundary;  // What crosses between two stages, one way.
  };
  struct Load;
  struct Timing;

  const Works& WorksOf(TrainingSplit split, bool overlaps_experts);
  const Sizes& SizesOf(const TrainingSplit& split);
  const Layout& LayoutOf(const TrainingSplit& split);
  Seconds TransferTime(const TrainingSplit& split, Bytes size);
  Timing TimingOf(const TrainingSplit& split);
  Load LoadOf(const Sizes& sizes, const Stage& stage) const;
  Memory MemoryOn(const TrainingSplit& split, const Layout& layout, const Stage& stage, int rank, const Sizes& sizes,
                  const ByKind<ParamState>& each_param) const;

  Machine machine_;
  Parameters parameters_;
  Cache<Works> works_;
  Cache<Sizes> sizes_;
  Cache<Layout> layouts_;
  Cache<ByKind<ParamTraffic>> traffics_;
};

inline Bytes CheckpointSize(const Setting& setting) { return Parameters(setting).checkpoint(); }

}  // namespace podplan::training
