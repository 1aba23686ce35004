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

// The small choices that shape a layer, as one number.
int LayerOptions(const TrainingSplit& s) {
  const int switches = s.sequence_parallel + 2 * s.cuda_graphs + 4 * static_cast<int>(s.cp_method);
  return switches + 8 * static_cast<int>(s.recompute) + 32 * static_cast<int>(s.dispatch);
}

// The split's segment if that cuts a group of TP, CP or EP where the system's own domains would not; otherwise 0.
int LayerSegment(const hardware::System& system, const TrainingSplit& split) {
  const auto as_usual = [&](int span) { return Together(system, {span, 1, split.segment}) == system.ScaleUpGpus(); };
  return as_usual(split.tp) && as_usual(split.tp * split.cp) && as_usual(split.expert_gpus()) ? 0 : split.segment;
}

// Each chunk receives an activation and a gradient for every micro-batch, except at the ends of the model.
double Transfers(const TrainingSplit& split, const Layout& layout, const Stage& stage) {
  return 2 * split.virtual_stages - layout.share * (stage.embedding + stage.head);
}

// A stage's slot, with its waits spread over the passes like its compute. An ideal embedding has none of either.
RankTime PassesOf(const Work& work, Seconds slot) {
  const Seconds compute = work.forward + work.backward + work.recompute;
  const Seconds forward = compute > Seconds() ? slot * (work.forward / compute) : slot / 2;
  return {forward, slot - forward, work.weights};
}

// Collects the stages' slots, to give the time that the busiest takes and the time that it waits.
class Slots {
 public:
  void Add(const RankTime& slot, int copies) {
    if (slot.total() > busiest_.total()) busiest_ = slot;
    all_ = {all_.forward + copies * slot.forward, all_.backward + copies * slot.backward,
            all_.weights + copies * slot.weights};
  }

  Seconds busiest() const { return busiest_.total(); }
  Seconds all() const { return all_.total(); }

  Seconds Bubble(const Pipeline& pipeline) const {
    const int others = pipeline.stages - 1;
    if (others == 0) return {};
    return TraitsOf(pipeline.schedule)
        .bubble(pipeline, {(all_.forward - busiest_.forward) / others, (all_.backward - busiest_.backward) / others,
                           (all_.weights - busiest_.weights) / others});
  }

 private:
  RankTime busiest_;
  RankTime all_;
};

}  // namespace

// What one stage's layers hold, summed.
struct StepModel::Load {
  ByKind<double> params;
  double largest_layer = 0;  // Parameters.
  Bytes kept;
  Bytes graphed;
  Bytes working;
  Bytes scratch;

  double all_params() const { return params.dense + params.expert + params.table; }
};

// The remembered parts of one split, and how they combine into a stage's time.
struct StepModel::Timing {
  struct Waits {
    Seconds pipeline;  // For each micro-batch, as is `data`.
    Seconds data;
    Seconds sync;  // Data-parallel traffic that comes once a step.
    Seconds update;
  };

  const TrainingSplit& split;
  const Layout& layout;
  const Works& works;
  const Sizes& sizes;
  const ByKind<ParamTraffic>& each_param;
  Seconds transfer;
  double overlap;

  Waits WaitsOf(const Stage& stage, const Work& work, const Load& load) const;
};

StepModel::Timing::Waits StepModel::Timing::WaitsOf(const Stage& stage, const Work& work, const Load& load) const {
  const Seconds forward = work.forward;
  const Seconds backward = work.backward + work.recompute;
  const ParamTraffic traffic = SumOver(each_param, load.params);
  const double chunks = split.virtual_stages;
  Waits waits{.update = traffic.update};

  // Plain 1F1B has no other work to do while a transfer is on its way.
  waits.pipeline = Exposed(Transfers(split, layout, stage) * transfer, forward + backward,
                           split.schedule == Schedule::k1F1B ? 0 : overlap);

  // Nothing can run beside the first unit's gather or the last one's reduction.
  const double hideable = 1 - (stage.embedding ? sizes.table_params : load.largest_layer) / load.all_params();
  const auto exposed = [&](Seconds time, Seconds window) {
    return (1 - hideable) * time + Exposed(hideable * time, window, overlap);
  };
  waits.data = exposed(traffic.each_forward, forward) + exposed(traffic.each_backward, backward);

  // Weights arrive during the first forward pass and gradients leave during the last backward pass. With interleaving,
  // a chunk's traffic also has the other chunks' passes for a whole round of micro-batches to run beside.
  const double passes = 1 + (split.pp - 1) * (chunks - 1) / chunks;
  waits.sync = exposed(traffic.first_forward, passes * forward) + exposed(traffic.last_backward, passes * backward) +
               traffic.tied;
  return waits;
}

Work StepModel::Works::Of(const Stage& stage, double share) const {
  Work work;
  for (std::size_t kind = 0; kind < layers.size(); ++kind) work.Add(layers[kind], share * stage.layers[kind]);
  if (stage.embedding) work.Add(embedding, share);
  if (stage.head) work.Add(loss, share);
  return work;
}

StepModel::Load StepModel::LoadOf(const Sizes& sizes, const Stage& stage) const {
  Load load;
  for (std::size_t kind = 0; kind < stage.layers.size(); ++kind) {
    const int count = stage.layers[kind];
    if (count == 0) continue;
    const LayerMemory& layer = sizes.layers[kind];
    load.params.dense += count * layer.dense_params;
    load.params.expert += count * layer.expert_params;
    load.largest_layer = std::max(load.largest_layer, layer.dense_params + layer.expert_params);
    load.kept += count * layer.kept;
    load.graphed += count * layer.graphed;
    load.working = std::max(load.working, layer.working);
    load.scratch = std::max(load.scratch, layer.scratch);
  }
  const int tables = stage.embedding + stage.head;
  load.params.table = sizes.table_params * (machine_.model().tied_embeddings ? std::min(1, tables) : tables);
  if (stage.embedding) load.params.table += sizes.lookup_params;
  return load;
}

Memory StepModel::MemoryOn(const TrainingSplit& split, const Layout& layout, const Stage& stage, int rank,
                           const Sizes& sizes, const ByKind<ParamState>& each_param) const {
  const Load load = LoadOf(sizes, stage);
  const Pipeline pipeline = split.PipelineFor(machine_.job());
  const bool interleaved = split.schedule == Schedule::kInterleaved;
  // To overlap the experts' traffic, an interleaved pipeline takes one more forward pass in hand.
  const double ahead = interleaved && OverlapsExperts(machine_.job(), split) ? 1.0 / split.virtual_stages : 0;
  const double held =
      layout.share * std::min<double>(pipeline.micro_batches, TraitsOf(split.schedule).held(pipeline, rank) + ahead);
  const ParamState state = SumOver(each_param, load.params);
  // The loss has let go of its logits before any layer's backward pass starts, so only the larger counts.
  const bool loss_peaks = stage.head && sizes.loss > load.working;
  Memory memory{.weights = state.weights,
                .gradients = state.gradients,
                .optimizer = state.optimizer,
                .activations = held * load.kept + (loss_peaks ? Bytes() : load.working),
                .logits = loss_peaks ? sizes.loss : Bytes(),
                .buffers = load.scratch + held * load.graphed + 4 * sizes.boundary};
  if (machine_.framework().fsdp) {
    // PyTorch's pipeline sets aside a buffer for everything that it will receive in a step.
    memory.buffers += Transfers(split, layout, stage) * pipeline.micro_batches * sizes.boundary;
    // It frees gradients between steps. Those of a lone micro-batch appear only as its activations go.
    if (pipeline.micro_batches == 1 && split.zero > 0) memory.gradients -= std::min(memory.gradients, load.kept);
  }
  // The gradient that is being scattered is whole: a layer's, or in an interleaved pipeline a chunk's. ZeRO 3 gathers
  // the layer in use and the next, and holds the tables throughout.
  if (split.zero >= 2)
    memory.buffers += parameters_.whole_gradient() *
                      std::max(load.largest_layer, interleaved ? load.all_params() / split.virtual_stages : 0);
  if (split.zero == 3)
    memory.buffers += 2 * parameters_.gathered_weight() * load.largest_layer + kActivation * load.params.table;

  const Tuning& tuning = machine_.tuning();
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

const StepModel::Works& StepModel::WorksOf(TrainingSplit s, bool overlaps_experts) {
  const std::vector<model::LayerKind>& kinds = machine_.model().kinds;
  s.segment = LayerSegment(machine_.system(), s);
  const int pipelining =
      overlaps_experts + 2 * TraitsOf(s.schedule).splits_backward + 4 * NeedsOwnCode(machine_.job(), s);
  return Remembered(works_, {s.tp, s.cp, s.ep, s.expert_tp, s.micro_batch, LayerOptions(s), pipelining, s.segment},
                    [&] {
                      // What has no experts is the same under every EP.
                      TrainingSplit plain = s;
                      plain.ep = plain.expert_tp = 1;
                      plain.dispatch = Dispatch::kAllToAll;
                      const bool spread = s.expert_gpus() > 1;
                      Works works = spread ? WorksOf(plain, false)
                                           : Works{.layers = std::vector<Work>(kinds.size()),
                                                   .embedding = EmbeddingWork(machine_, s),
                                                   .loss = LossWork(machine_, s)};
                      works.total = works.embedding.total() + works.loss.total();
                      for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
                        const bool routes = std::ranges::any_of(
                            kinds[kind].blocks, [](const model::Block& block) { return block.routing.has_value(); });
                        if (routes || !spread)
                          works.layers[kind] = LayerWork(machine_, kinds[kind], s, overlaps_experts);
                        works.total += kinds[kind].count * works.layers[kind].total();
                      }
                      return works;
                    });
}

const StepModel::Sizes& StepModel::SizesOf(const TrainingSplit& s) {
  return Remembered(sizes_, {s.tp, s.cp, s.ep, s.expert_tp, s.micro_batch, LayerOptions(s), s.pp > 1}, [&] {
    const Projection stream = HeadOf(machine_, s);
    Sizes sizes{.table_params = TableParams(machine_, s),
                .lookup_params = machine_.model().layer_embeddings / s.tp,
                .loss = LossMemory(machine_, s)};
    if (s.pp > 1) sizes.boundary = kActivation * stream.kept_rows * stream.in * machine_.model().streams;
    for (const model::LayerKind& layer : machine_.model().kinds)
      sizes.layers.push_back(training::MemoryOf(machine_, layer, s));
    return sizes;
  });
}

const Layout& StepModel::LayoutOf(const TrainingSplit& s) {
  return Remembered(layouts_, {s.pp, s.virtual_stages, static_cast<int>(TraitsOf(s.schedule).fold)},
                    [&] { return LayOut(machine_.model(), s); });
}

Seconds StepModel::TransferTime(const TrainingSplit& split, Bytes size) {
  using collective::Op;
  if (split.pp == 1) return {};
  if (!machine_.framework().scatters_transfers || split.sequence_parallel)
    return machine_.Time(Op::kSendRecv, PipelineGroup(split), size);
  return machine_.Time(Op::kSendRecv, PipelineGroup(split), size / split.tp) +
         machine_.Time(Op::kAllGather, TensorGroup(split), size);
}

StepModel::Timing StepModel::TimingOf(const TrainingSplit& s) {
  const Sizes& sizes = SizesOf(s);
  const int sharding = s.zero + 4 * static_cast<int>(s.schedule);
  const Key traffic{s.tp, s.pp, s.dp * s.cp, s.ep, s.expert_tp, sharding, s.shard_copies, s.segment};
  return {s,
          LayoutOf(s),
          WorksOf(s, OverlapsExperts(machine_.job(), s)),
          sizes,
          Remembered(traffics_, traffic, [&] { return parameters_.TrafficOf(machine_, s); }),
          TransferTime(s, sizes.boundary),
          machine_.tuning().overlap};
}

Memory StepModel::MemoryOf(const TrainingSplit& split) {
  const Layout& layout = LayoutOf(split);
  const Sizes& sizes = SizesOf(split);
  const ByKind<ParamState> state = parameters_.StateOf(split);
  Memory fullest;
  for (const Stage& stage : layout.stages) {
    const Memory memory = MemoryOn(split, layout, stage, stage.rank, sizes, state);
    if (memory.needed() > fullest.needed()) fullest = memory;
  }
  return fullest;
}

Estimate StepModel::Price(const TrainingSplit& split) {
  const Timing timing = TimingOf(split);
  const Pipeline pipeline = split.PipelineFor(machine_.job());
  Estimate estimate{.memory = MemoryOf(split)};
  estimate.fits = estimate.memory.needed() <= machine_.gpu().memory;
  StepTime& time = estimate.time;
  Slots slots;
  Seconds sync;
  for (const Stage& stage : timing.layout.stages) {
    const Work work = timing.works.Of(stage, timing.layout.share);
    const Timing::Waits waits = timing.WaitsOf(stage, work, LoadOf(timing.sizes, stage));
    slots.Add(PassesOf(work, work.total() + waits.pipeline + waits.data), stage.copies);
    const double share = 1.0 * pipeline.micro_batches * stage.copies / split.pp;
    time.work.Add(work, share);
    time.pipeline += share * waits.pipeline;
    time.data += share * waits.data;
    sync = std::max(sync, waits.sync);
    time.optimizer = std::max(time.optimizer, waits.update);
  }
  time.data += sync;
  time.imbalance = pipeline.micro_batches * std::max(Seconds(), slots.busiest() - slots.all() / split.pp);
  time.bubble = slots.Bubble(pipeline);
  // The passes that fill the pipeline and those that drain it have no partner to hide their traffic behind.
  time.work.expert += time.work.hidden * TraitsOf(split.schedule).held(pipeline, 0) / pipeline.micro_batches;
  time.jitter = pipeline.micro_batches * slots.busiest() * Lag(split.gpus());
  return estimate;
}

std::vector<StageEstimate> StepModel::Stages(const TrainingSplit& split) {
  const Timing timing = TimingOf(split);
  const ByKind<ParamState> state = parameters_.StateOf(split);
  std::vector<StageEstimate> stages;
  for (int rank = 0; rank < split.pp; ++rank) {
    const Stage& stage = timing.layout.stages[timing.layout.stage_of_rank[rank]];
    const Work work = timing.works.Of(stage, timing.layout.share);
    const Timing::Waits waits = timing.WaitsOf(stage, work, LoadOf(timing.sizes, stage));
    stages.push_back({std::reduce(stage.layers.begin(), stage.layers.end()),
                      PassesOf(work, work.total() + waits.pipeline + waits.data),
                      MemoryOn(split, timing.layout, stage, rank, timing.sizes, state)});
  }
  return stages;
}

// GPUs' delays have an exponential tail, so the slowest of n lies about ln n times its scale behind.
double StepModel::Lag(int gpus) const { return machine_.tuning().jitter * std::log(gpus); }

Seconds StepModel::LeastWork(TrainingSplit split) {
  split.recompute = Recompute::kNone;
  split.cuda_graphs = true;
  return WorksOf(split, MayOverlapExperts(machine_.job(), split)).total;
}

Floor StepModel::FloorOf(const TrainingSplit& split) {
  const Sizes& sizes = SizesOf(split);
  Stage whole{{.embedding = true, .head = true}};
  for (const model::LayerKind& layer : machine_.model().kinds) whole.layers.push_back(layer.count);
  const Load load = LoadOf(sizes, whole);
  return {WorksOf(split, MayOverlapExperts(machine_.job(), split)).total, load.params, load.kept + load.graphed,
          std::max(load.working, sizes.loss)};
}

// The fullest GPU holds at least the mean state and activations, and under any schedule the mean rank has half of the
// pipeline's micro-batches in hand. Gradients are left out where they may appear only as the activations go.
Bytes StepModel::LeastMemory(const Floor& floor, const TrainingSplit& split) const {
  const int micro_batches = split.MicroBatches(machine_.job());
  const ParamState state = SumOver(parameters_.StateOf(split), floor.params);
  const Bytes kept = floor.kept * std::max(1.0, std::min(split.pp, micro_batches) / 2.0);
  const Bytes both =
      machine_.framework().fsdp && micro_batches == 1 ? state.total() - state.gradients + kept : state.total() + kept;
  return machine_.tuning().library_reserve + std::max(both / split.pp, floor.working);
}

Seconds StepModel::LeastStep(TrainingSplit split) {
  split.segment = 0;
  const Layout& layout = LayoutOf(split);
  const Works& works = WorksOf(split, OverlapsExperts(machine_.job(), split));
  const Pipeline pipeline = split.PipelineFor(machine_.job());
  Slots slots;
  for (const Stage& stage : layout.stages) {
    const Work work = works.Of(stage, layout.share);
    slots.Add(PassesOf(work, work.total()), stage.copies);
  }
  return pipeline.micro_batches * slots.busiest() * (1 + Lag(split.gpus())) + slots.Bubble(pipeline);
}

}  // namespace podplan::training
