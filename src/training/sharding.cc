#include "training/sharding.h"

#include "model/size.h"

namespace podplan::training {
namespace {

using collective::Group;
using collective::Op;

constexpr Bytes kHalf{2};
constexpr Bytes kSingle{4};

// Mixed-precision Adam: bytes for each parameter.
struct State {
  Bytes weight = kHalf;
  Bytes gathered = kHalf;         // The weight as it is sent.
  Bytes gradient = kSingle;       // As it is accumulated and summed over ranks.
  Bytes optimizer = 3 * kSingle;  // The FP32 weight and two moments.
};

State StateOf(const TrainingJob& job, int zero) {
  if (job.framework == Framework::kFsdp) return {};
  // Megatron sums FP16 gradients as they are, and its optimiser keeps an FP32 copy.
  if (job.precision == Precision::kFp16) return {.gradient = kHalf, .optimizer = 4 * kSingle};
  if (job.precision == Precision::kBf16) return {};
  // Transformer Engine keeps a narrow weight by rows and by columns. The 16-bit one goes only where FP8 is gathered.
  const Bytes narrow = model::BytesPerValue(FormatOf(job.precision));
  if (job.precision == Precision::kFp8 && zero > 0) return {.weight = 2 * narrow, .gathered = narrow};
  return {.weight = kHalf + 2 * narrow};
}

// Parameters in one collective, of the `held` on a GPU: a layer's for FSDP and for ZeRO 2 and 3, otherwise Megatron's
// default bucket.
double MessageParams(const Machine& machine, const TrainingSplit& split, double held, int ranks) {
  if (machine.fsdp() || split.zero >= 2) return held * split.pp / machine.model().layers();
  return std::min(held, std::max(40e6, 1e6 * ranks));
}

// `holders` are the ranks that hold the same parameters.
ParamCosts CostsOf(Machine& machine, const TrainingSplit& split, Group holders, double held) {
  const bool fsdp = machine.fsdp();
  const State state = StateOf(machine.job(), split.zero);
  const int shards = split.zero == 0 ? 1 : holders.ranks / split.shard_copies;
  const Group sharers{shards, holders.stride};
  const Group copies{holders.ranks / shards, holders.stride * shards};
  const double message = MessageParams(machine, split, held, holders.ranks);
  const Seconds gather = machine.Time(Op::kAllGather, sharers, state.gathered * message) / message;
  const Seconds scatter = machine.Time(Op::kReduceScatter, sharers, state.gradient * message) / message;
  const Seconds replicate = machine.Time(Op::kAllReduce, copies, state.gradient * message / shards) / message;

  ParamCosts costs{.weights = state.weight / (split.zero >= 3 ? shards : 1),
                   .gradients = state.gradient / (split.zero >= 2 ? shards : 1),
                   .optimizer = state.optimizer / shards};
  // Outside a pipeline, torchtitan synchronises in every micro-batch whatever it shards.
  const bool always = fsdp && split.pp == 1;
  (always || split.zero == 3 ? costs.each_forward : costs.first_forward) = gather;
  if (split.zero == 3) costs.each_backward = gather;
  (always || split.zero >= 2 ? costs.each_backward : costs.last_backward) += scatter;
  (always ? costs.each_backward : costs.last_backward) += replicate;

  // Adam reads and writes its state and writes the weight; the gradient is read twice, for its norm, and cleared.
  const Bytes traffic = 2 * costs.optimizer + (2 * kSingle + kHalf) / shards + costs.gradients;
  costs.update = machine.tuning().optimizer_cost * traffic / machine.gpu().memory_bandwidth;

  // FSDP casts each layer from the FP32 shards as it gathers it, so it keeps no 16-bit shard.
  if (fsdp && split.zero == 3) costs.weights = {};
  return costs;
}

}  // namespace

Sharding ShardingOf(Machine& machine, const TrainingSplit& split) {
  const model::Model& model = machine.model();
  const double experts = model::RoutedParams(model);
  const double dense = model::TotalParams(model) - experts;
  Sharding sharding{.dense = CostsOf(machine, split, DataGroup(split), dense / split.pp / split.tp),
                    .overlap = machine.Overlap(DataGroup(split)),
                    .sent_gradient = StateOf(machine.job(), split.zero).gradient};
  if (experts > 0) {
    const int spread = split.ep * split.expert_tp;
    sharding.expert = CostsOf(machine, split, {split.stage_gpus() / spread, spread}, experts / split.pp / spread);
  }
  if (model.tied_embeddings && split.pp > 1) {
    const double table = model::EmbeddingParams(model) / split.tp;
    sharding.tied = machine.Time(Op::kSendRecv, PipelineGroup(split), sharding.sent_gradient * table) / table;
  }
  return sharding;
}

}  // namespace podplan::training
