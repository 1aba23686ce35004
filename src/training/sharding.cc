#include "training/sharding.h"

#include "model/size.h"
#include "training/layer_shape.h"

namespace podplan::training {
namespace {

using collective::Op;

constexpr Bytes kHalf{2};
constexpr Bytes kSingle{4};

// QLoRA's NormalFloat with its quantised scales (arXiv:2305.14314).
constexpr Bytes kNormalFloat4{4.127 / 8};

Bytes FrozenWeight(model::NumberFormat format) {
  return format == model::NumberFormat::kInt4 ? kNormalFloat4 : model::BytesPerValue(format);
}

// The ranks that hold the same routed experts.
Ranks ExpertHolders(const TrainingSplit& split) {
  return {split.stage_gpus() / split.expert_gpus(), split.expert_gpus(), split.segment};
}

int ShardsAmong(Ranks holders, const TrainingSplit& split) {
  return split.zero == 0 ? 1 : std::max(1, holders.count / split.shard_copies);
}

ParamState Sharded(const ParamState& whole, int zero, int shards) {
  return {whole.weights / (zero >= 3 ? shards : 1), whole.gradients / (zero >= 2 ? shards : 1),
          whole.optimizer / shards};
}

}  // namespace

Parameters::Parameters(const Setting& setting)
    : job_(setting.job),
      framework_(TraitsOf(job_.framework)),
      sums_in_bf16_(SumsInBf16(setting)),
      layers_(setting.model.layers()),
      params_{.expert = RoutedParams(setting.model),
              .table = EmbeddingParams(setting.model) * (setting.model.tied_embeddings ? 1 : 2) +
                       setting.model.layer_embeddings},
      adapters_(AdapterParams(setting.model, job_.lora_rank)) {
  params_.dense = TotalParams(setting.model) - params_.expert - params_.table;
}

ByKind<Parameters::Formats> Parameters::FormatsOf(const TrainingSplit& split) const {
  if (job_.frozen()) {
    // An adapter is FP32 throughout, and is counted with the matrix that it adapts.
    const Bytes base = FrozenWeight(job_.frozen_format);
    const Bytes adapter = kSingle * adapters_ / std::max(1.0, params_.dense);
    const bool gathers_base = split.zero == 3;
    return {.dense = {{base + adapter, adapter, 2 * adapter}, gathers_base ? base + adapter : adapter},
            .expert = {{.weights = base}, gathers_base ? base : Bytes()},
            .table = {{.weights = kHalf}, gathers_base ? kHalf : Bytes()}};
  }
  // Mixed-precision Adam keeps an FP32 weight and two moments. From 16-bit sums it first makes an FP32 gradient, unless
  // it is the kind that takes narrow moments.
  const bool half_sums = sums_in_bf16_ || (job_.precision == Precision::kFp16 && !framework_.fsdp);
  const Bytes optimizer = split.bf16_moments ? kSingle + 2 * kHalf : (half_sums ? 4 : 3) * kSingle;
  Formats formats{{kHalf, half_sums ? kHalf : kSingle, optimizer}, kHalf};
  // FSDP casts each layer from the FP32 shards as it gathers it, so it keeps no 16-bit shard.
  if (framework_.fsdp && split.zero == 3) formats.state.weights = {};
  const Formats table = formats;
  // Transformer Engine keeps a narrow weight by rows and by columns. The 16-bit one goes only where FP8 is gathered.
  if (framework_.transformer_engine && job_.narrow()) {
    const Bytes narrow = model::BytesPerValue(FormatOf(job_.precision));
    const bool gathers_narrow = job_.precision == Precision::kFp8 && split.zero > 0;
    formats.state.weights = 2 * narrow + (gathers_narrow ? Bytes() : kHalf);
    if (gathers_narrow) formats.gathered = narrow;
  }
  return {formats, formats, table};
}

ByKind<ParamState> Parameters::StateOf(const TrainingSplit& split) const {
  const ByKind<Formats> formats = FormatsOf(split);
  const int shards = ShardsAmong(DataGroup(split), split);
  return {Sharded(formats.dense.state, split.zero, shards),
          Sharded(formats.expert.state, split.zero, ShardsAmong(ExpertHolders(split), split)),
          Sharded(formats.table.state, split.zero, shards)};
}

// `holders` are the ranks that hold the same parameters, of which each GPU has `held`.
ParamTraffic Parameters::TrafficOf(Machine& machine, const TrainingSplit& split, const Formats& formats, Ranks holders,
                                   double held) const {
  const int shards = ShardsAmong(holders, split);
  const Ranks sharers{shards, holders.stride, holders.segment};
  const Ranks copies{holders.count / shards, holders.stride * shards, holders.segment};
  // Parameters in one collective: a layer's for FSDP and for ZeRO 2 and 3, otherwise Megatron's default bucket.
  const double message = framework_.fsdp || split.zero >= 2 ? held * split.pp / layers_
                                                            : std::min(held, std::max(40e6, 1e6 * holders.count));
  const auto each = [&](Op op, Ranks group, Bytes size) {
    return size > Bytes() ? machine.Time(op, group, size * message) / message : Seconds();
  };
  const Bytes gradient = formats.state.gradients;
  const Seconds gather = each(Op::kAllGather, sharers, formats.gathered);
  const Seconds scatter = each(Op::kReduceScatter, sharers, gradient);
  const Seconds replicate = each(Op::kAllReduce, copies, gradient / shards);

  ParamTraffic traffic;
  // Outside a pipeline, FSDP synchronises in every micro-batch whatever it shards. An interleaved pipeline is done with
  // a chunk's gradient once in each round of micro-batches.
  const bool always = framework_.fsdp && split.pp == 1;
  const double rounds = split.schedule == Schedule::kInterleaved ? 1.0 / split.pp : 1;
  if (always || split.zero == 3)
    traffic.each_forward = gather;
  else
    traffic.first_forward = gather;
  if (split.zero == 3) traffic.each_backward = gather;
  if (always || split.zero >= 2)
    traffic.each_backward += rounds * scatter;
  else
    traffic.last_backward = scatter;
  (always ? traffic.each_backward : traffic.last_backward) += replicate;

  // Adam reads and writes FP32 state, or widens narrower state to that, and writes the weight. The gradient is read
  // twice, for its norm, and cleared.
  const double trained = job_.frozen() ? gradient / kSingle : 1;
  const Bytes touched = trained * (8 * kSingle + kHalf) / shards + Sharded(formats.state, split.zero, shards).gradients;
  traffic.update = machine.tuning().optimizer_cost * touched / machine.gpu().memory_bandwidth;
  return traffic;
}

ByKind<ParamTraffic> Parameters::TrafficOf(Machine& machine, const TrainingSplit& split) const {
  const ByKind<Formats> formats = FormatsOf(split);
  const double dense = (params_.dense + params_.table) / split.pp / split.tp;
  ByKind<ParamTraffic> traffic{.dense = TrafficOf(machine, split, formats.dense, DataGroup(split), dense)};
  const bool alike = formats.table.gathered == formats.dense.gathered && !job_.frozen();
  traffic.table = alike ? traffic.dense : TrafficOf(machine, split, formats.table, DataGroup(split), dense);
  if (params_.expert > 0) {
    traffic.expert = TrafficOf(machine, split, formats.expert, ExpertHolders(split),
                               params_.expert / split.pp / split.expert_gpus());
  }
  if (machine.model().tied_embeddings && split.pp > 1 && TraitsOf(split.schedule).fold == Fold::kRounds) {
    const double table = params_.table / split.tp;
    traffic.table.tied =
        machine.Time(Op::kSendRecv, PipelineGroup(split), formats.table.state.gradients * table) / table;
  }
  return traffic;
}

Bytes Parameters::gathered_weight() const { return job_.frozen() ? FrozenWeight(job_.frozen_format) : kHalf; }

// Autograd's 16-bit gradient exists beside the sum that is sent. Transformer Engine writes that sum directly.
Bytes Parameters::whole_gradient() const {
  if (job_.frozen()) return {};
  return (sums_in_bf16_ ? kHalf : kSingle) + (framework_.transformer_engine ? Bytes() : kHalf);
}

Bytes Parameters::checkpoint() const {
  return (3 * kSingle + kHalf) * (job_.frozen() ? adapters_ : params_.dense + params_.expert + params_.table);
}

}  // namespace podplan::training
