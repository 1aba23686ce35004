#include "training/step.h"

#include <cmath>
#include <numeric>

#include "training/layer_shape.h"

namespace podplan::training {
namespace {

template <typename Cache, typename Make>
const auto& Remembered(Cache& cache, const typename Cache::key_type& key, Make make) {
  const auto found = cache.find(key);
  return found != cache.end() ? found->second : cache.emplace(key, make()).first->second;
}

// One stage's layers, summed.
struct Load {
  Work work;
  ParamCosts state;
  Bytes kept;
  Bytes working;
  Bytes scratch;
  double params = 0;
  double largest_layer = 0;  // Parameters.
  double table_params = 0;
};

struct StageTime {
  Seconds pipeline;  // For each micro-batch, as is `data`.
  Seconds data;
  Seconds sync;  // Data-parallel traffic that comes once a step.
};

}  // namespace

// The remembered parts of one split, and how they combine for a stage.
struct StepModel::Parts {
  const Machine& machine;
  const TrainingSplit& split;
  const Blocks& blocks;
  const Layout& layout;
  const Sharding& sharding;
  const Boundary& boundary;
  int micro_batches;

  // Each chunk receives an activation and a gradient for every micro-batch, except at the ends of the model.
  double Transfers(const Stage& stage) const { return 2 * split.virtual_stages - stage.embedding - stage.loss; }

  Load LoadOf(const Stage& stage) const;
  Bytes BuffersOf(const Stage& stage, const Load& load) const;
  StageTime TimeOf(const Stage& stage, const Load& load) const;
  Memory MemoryOf(const Stage& stage, int rank, const Load& load) const;
};

Load StepModel::Parts::LoadOf(const Stage& stage) const {
  Load load;
  double dense = 0;
  double expert = 0;
  for (std::size_t kind = 0; kind < stage.layers.size(); ++kind) {
    const int count = stage.layers[kind];
    if (count == 0) continue;
    const LayerMemory& layer = blocks.layer_memory[kind];
    load.work.Add(blocks.layer_work[kind], count);
    dense += count * layer.dense_params;
    expert += count * layer.expert_params;
    load.kept += count * layer.kept;
    load.working = std::max(load.working, layer.working);
    load.scratch = std::max(load.scratch, layer.scratch);
    load.largest_layer = std::max(load.largest_layer, layer.dense_params + layer.expert_params);
  }
  if (stage.embedding) load.work.Add(blocks.embedding);
  if (stage.loss) load.work.Add(blocks.loss);
  if (stage.embedding || stage.loss) {
    const bool both = stage.embedding && stage.loss && !machine.model().tied_embeddings;
    load.table_params = blocks.table_params * (both ? 2 : 1);
  }
  load.params = dense + expert + load.table_params;
  load.state.Add(sharding.dense, dense + load.table_params);
  load.state.Add(sharding.expert, expert);
  return load;
}

StageTime StepModel::Parts::TimeOf(const Stage& stage, const Load& load) const {
  const Seconds forward = load.work.forward;
  const Seconds backward = load.work.backward + load.work.recompute;
  const ParamCosts& state = load.state;
  const double chunks = split.virtual_stages;
  StageTime time;

  // Only an interleaved schedule has other work to do while a transfer is on its way.
  time.pipeline = Exposed(Transfers(stage) * boundary.time, forward + backward, chunks > 1 ? boundary.overlap : 0);

  // Nothing can run beside the first unit's gather or the last one's reduction.
  const double hideable = 1 - (stage.embedding ? blocks.table_params : load.largest_layer) / load.params;
  const auto exposed = [&](Seconds traffic, Seconds window) {
    return (1 - hideable) * traffic + Exposed(hideable * traffic, window, sharding.overlap);
  };
  time.data = exposed(state.each_forward, forward) + exposed(state.each_backward, backward);

  // Weights arrive during the first forward pass and gradients leave during the last backward pass. With interleaving,
  // a chunk's traffic also has the other chunks' passes for a whole round of micro-batches to run beside.
  const double passes = 1 + (split.pp - 1) * (chunks - 1) / chunks;
  time.sync = exposed(state.first_forward, passes * forward) + exposed(state.last_backward, passes * backward) +
              load.table_params * sharding.tied;
  return time;
}

// For the traffic of the pipeline and of sharding.
Bytes StepModel::Parts::BuffersOf(const Stage& stage, const Load& load) const {
  Bytes buffers = 4 * boundary.size;
  // PyTorch's pipeline sets aside a buffer for everything that it will receive in a step.
  if (machine.fsdp()) buffers += Transfers(stage) * micro_batches * boundary.size;
  // A layer's whole gradient exists beside the copy that is being scattered. ZeRO 3 gathers the layer in use and the
  // next, and holds the tables throughout.
  if (split.zero >= 2) buffers += (kActivation + sharding.sent_gradient) * load.largest_layer;
  if (split.zero == 3) buffers += kActivation * (2 * load.largest_layer + load.table_params);
  return buffers;
}

Memory StepModel::Parts::MemoryOf(const Stage& stage, int rank, const Load& load) const {
  // Overlapping the experts' traffic takes one more forward pass in hand.
  const int ahead =
      WarmUp({split.pp, split.virtual_stages, micro_batches}, rank) + 1 + OverlapsExperts(machine.job(), split);
  const Bytes kept = load.kept * std::min(ahead, micro_batches * split.virtual_stages) / split.virtual_stages;
  // The loss has let go of its logits before any layer's backward pass starts, so only the larger counts.
  const bool loss_peaks = stage.loss && blocks.loss_memory > load.working;
  Memory memory{.weights = load.state.weights,
                .gradients = load.state.gradients,
                .optimizer = load.state.optimizer,
                .activations = kept + (loss_peaks ? Bytes() : load.working),
                .logits = loss_peaks ? blocks.loss_memory : Bytes(),
                .buffers = load.scratch + BuffersOf(stage, load)};
  // PyTorch frees gradients between steps. Those of a lone micro-batch appear only as its activations go.
  if (machine.fsdp() && micro_batches == 1 && split.zero > 0) memory.gradients -= std::min(memory.gradients, kept);

  const Tuning& tuning = machine.tuning();
  // Experts have a data-parallel group of their own.
  const int groups = (split.tp > 1) + (split.cp > 1) + (split.pp > 1) + (split.dp * split.cp > 1) + 2 * (split.ep > 1);
  memory.reserve = tuning.library_reserve + groups * tuning.group_reserve +
                   tuning.fragmentation * (memory.activations + memory.logits + memory.buffers);
  return memory;
}

std::size_t StepModel::HashKey::operator()(const Key& key) const {
  std::size_t hash = 0;
  for (const int part : key) hash = hash * 1021 + static_cast<std::size_t>(part);
  return hash;
}

StepModel::Blocks StepModel::MakeBlocks(const TrainingSplit& split) {
  Blocks blocks{.embedding = EmbeddingWork(machine_, split),
                .loss = LossWork(machine_, split),
                .table_params = TableParams(machine_, split),
                .loss_memory = LossMemory(machine_, split)};
  for (const model::LayerKind& layer : machine_.model().kinds) {
    blocks.layer_work.push_back(LayerWork(machine_, layer, split));
    blocks.layer_memory.push_back(MemoryOf(machine_, layer, split));
  }
  return blocks;
}

StepModel::Boundary StepModel::MakeBoundary(const TrainingSplit& split) {
  if (split.pp == 1) return {};
  const Projection stream = HeadOf(machine_, split);
  Boundary boundary{.size = kActivation * stream.kept_rows * stream.in * machine_.model().streams,
                    .overlap = machine_.Overlap(PipelineGroup(split))};
  Bytes sent = boundary.size;
  if (machine_.job().framework == Framework::kMegatron2022 && !split.sequence_parallel) {
    // Each TP rank sends a slice, and the receivers gather them.
    sent /= split.tp;
    boundary.time = machine_.Time(collective::Op::kAllGather, TensorGroup(split), boundary.size);
  }
  boundary.time += machine_.Time(collective::Op::kSendRecv, PipelineGroup(split), sent);
  return boundary;
}

const Layout& StepModel::LayoutOf(const TrainingSplit& s) {
  return Remembered(layouts_, {s.pp, s.virtual_stages},
                    [&] { return LayOut(machine_.model(), s.pp, s.virtual_stages); });
}

StepModel::Parts StepModel::PartsOf(const TrainingSplit& s) {
  const Key blocks{s.tp,
                   s.cp,
                   s.ep,
                   s.expert_tp,
                   s.micro_batch,
                   s.sequence_parallel,
                   OverlapsExperts(machine_.job(), s),
                   static_cast<int>(s.recompute),
                   static_cast<int>(s.cp_method)};
  return {
      machine_,
      s,
      Remembered(blocks_, blocks, [&] { return MakeBlocks(s); }),
      LayoutOf(s),
      Remembered(shardings_, {s.tp, s.pp, s.ep, s.expert_tp, s.zero, s.shard_copies},
                 [&] { return ShardingOf(machine_, s); }),
      Remembered(boundaries_, {s.tp, s.cp, s.pp, s.micro_batch, s.sequence_parallel}, [&] { return MakeBoundary(s); }),
      s.MicroBatches(machine_.job())};
}

Estimate StepModel::Price(const TrainingSplit& split) {
  const Parts parts = PartsOf(split);
  Estimate estimate;
  StepTime& time = estimate.time;
  Seconds busiest;
  Seconds all_stages;
  Seconds sync;
  for (const Stage& stage : parts.layout.stages) {
    const Load load = parts.LoadOf(stage);
    const StageTime waits = parts.TimeOf(stage, load);
    const Seconds slot = load.work.total() + waits.pipeline + waits.data;
    all_stages += stage.copies * slot;
    busiest = std::max(busiest, slot);
    const double share = 1.0 * parts.micro_batches * stage.copies / split.pp;
    time.work.Add(load.work, share);
    time.pipeline += share * waits.pipeline;
    time.data += share * waits.data;
    sync = std::max(sync, waits.sync);
    time.optimizer = std::max(time.optimizer, load.state.update);
    const Memory memory = parts.MemoryOf(stage, stage.rank, load);
    if (memory.needed() > estimate.memory.needed()) estimate.memory = memory;
  }
  time.data += sync;
  time.imbalance = parts.micro_batches * std::max(Seconds(), busiest - all_stages / split.pp);
  // The busiest stage idles while one chunk's work passes through each of the others, there and back.
  time.bubble = (all_stages - busiest) / split.virtual_stages;
  // The slowest of n GPUs lies about sqrt(2 ln n) deviations behind the mean.
  time.jitter = parts.micro_batches * busiest * machine_.tuning().jitter * std::sqrt(2 * std::log(machine_.job().gpus));
  estimate.fits = estimate.memory.needed() <= machine_.gpu().memory;
  return estimate;
}

std::vector<StageEstimate> StepModel::Stages(const TrainingSplit& split) {
  const Parts parts = PartsOf(split);
  std::vector<StageEstimate> stages;
  for (int rank = 0; rank < split.pp; ++rank) {
    const Stage& stage = parts.layout.stages[parts.layout.stage_of_rank[rank]];
    const Load load = parts.LoadOf(stage);
    const StageTime waits = parts.TimeOf(stage, load);
    const Seconds slot = load.work.total() + waits.pipeline + waits.data;
    // Waits are taken to be spread over the two passes like compute. An ideal embedding has none of either.
    const Seconds compute = load.work.forward + load.work.backward + load.work.recompute;
    const Seconds forward = compute > Seconds() ? slot * (load.work.forward / compute) : slot / 2;
    stages.push_back({std::reduce(stage.layers.begin(), stage.layers.end()),
                      {forward, slot - forward},
                      parts.MemoryOf(stage, rank, load)});
  }
  return stages;
}

}  // namespace podplan::training
