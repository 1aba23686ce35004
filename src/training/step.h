// The time and memory of one training step. docs/model/training.md has the formulas.
#pragma once

#include <array>
#include <cstddef>
#include <unordered_map>
#include <vector>

#include "training/layer_memory.h"
#include "training/layer_time.h"
#include "training/layout.h"
#include "training/schedule.h"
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

// Prices splits of one job. It remembers each part that splits share, so that all but the first few take a fraction of
// a microsecond. Splits must have no Violation() of a required rule. Not thread-safe: give each thread its own.
class StepModel {
 public:
  explicit StepModel(const Setting& setting) : machine_(setting) {}

  Estimate Price(const TrainingSplit& split);

  // For each pipeline rank.
  std::vector<StageEstimate> Stages(const TrainingSplit& split);

  const Layout& LayoutOf(const TrainingSplit& split);

 private:
  using Key = std::array<int, 9>;
  struct HashKey {
    std::size_t operator()(const Key& key) const;
  };
  template <typename T>
  using Cache = std::unordered_map<Key, T, HashKey>;

  // What one micro-batch costs, however the layers are staged.
  struct Blocks {
    std::vector<Work> layer_work;  // By kind.
    std::vector<LayerMemory> layer_memory;
    Work embedding;
    Work loss;
    double table_params = 0;
    Bytes loss_memory;
  };

  // What crosses one boundary between stages, one way.
  struct Boundary {
    Bytes size;
    Seconds time;
    double overlap = 0;
  };

  struct Parts;

  Parts PartsOf(const TrainingSplit& split);
  Blocks MakeBlocks(const TrainingSplit& split);
  Boundary MakeBoundary(const TrainingSplit& split);

  Machine machine_;
  Cache<Blocks> blocks_;
  Cache<Layout> layouts_;
  Cache<Sharding> shardings_;
  Cache<Boundary> boundaries_;
};

inline Pipeline PipelineOf(const TrainingJob& job, const TrainingSplit& split) {
  return {split.pp, split.virtual_stages, split.MicroBatches(job)};
}

}  // namespace podplan::training
