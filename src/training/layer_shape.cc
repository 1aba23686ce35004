#include "training/layer_shape.h"

#include "base/arithmetic.h"
#include "model/expert_load.h"
#include "model/size.h"

namespace podplan::training {
namespace {

using model::Cut;
using model::Use;

constexpr int kVocabMultiple = 128;

double Tokens(const TrainingJob& job, const TrainingSplit& split) {
  return 1.0 * split.micro_batch * job.seq / split.cp;
}

double OwnTokens(const TrainingJob& job, const TrainingSplit& split) {
  return Tokens(job, split) / (split.sequence_parallel ? split.tp : 1);
}

void AddHeads(const model::Heads& heads, int tp, BlockShape& shape) {
  shape.heads = 1.0 * heads.queries / tp;
  shape.query_width = shape.heads * heads.key_dim;
  shape.output_width = shape.heads * heads.value_dim;
  shape.kv_width = (heads.latent ? shape.heads : heads.KvOnRank(tp)) * (heads.key_dim + heads.value_dim);
}

// What one of `ranks` runs of `matrix`. `tokens` gives the rows; a fused matrix widens the product before it.
void AddProjection(const model::Matrix& matrix, int ranks, Projection tokens, std::vector<Projection>& all) {
  if (!matrix.fused) {
    tokens.in = matrix.cut == Cut::kInputs ? matrix.in / ranks : matrix.in;
    all.push_back(tokens);
  }
  const double out = matrix.ParamsOnRank(ranks) / all.back().in;
  all.back().out += out;
  if (matrix.use == Use::kDense) all.back().adapter_width += all.back().in + out;
}

// An FFN's activation function lies before each matrix that is cut by its inputs.
void AddActivation(const std::vector<Projection>& ffn, BlockShape::Activation& activation) {
  const Projection& up = ffn[ffn.size() - 2];
  activation.in += up.rows * up.out;
  activation.out += ffn.back().rows * ffn.back().in;
}

}  // namespace

BlockShape ShapeOf(const Machine& machine, const model::Block& block, const TrainingSplit& split) {
  const double tokens = Tokens(machine.job(), split);
  const double own = OwnTokens(machine.job(), split);
  BlockShape shape{.block = block, .tokens = tokens, .own_tokens = own};
  shape.dense.reserve(block.matrices.size());
  if (block.heads) AddHeads(*block.heads, split.tp, shape);
  if (block.routing) {
    const model::Skew skew{.straggler = machine.tuning().routing_chance, .imbalance = machine.job().expert_imbalance};
    shape.sent_tokens = BusiestRank(*block.routing, tokens / split.tp * split.ep, split.ep, skew).rows;
    shape.sent = kActivation * shape.sent_tokens * block.routing->token_width;
  }
  for (const model::Matrix& matrix : block.matrices) {
    if (matrix.use == Use::kExpert) {
      const double rows = shape.sent_tokens * split.expert_tp;
      AddProjection(matrix, split.expert_tp,
                    {.rows = rows, .matrices = block.routing->experts / split.ep, .kept_rows = rows}, shape.experts);
    } else if (matrix.use == Use::kDense) {
      const bool keeps_all = matrix.cut == Cut::kInputs || (matrix.cut == Cut::kOutputs && machine.framework().fsdp);
      AddProjection(matrix, split.tp,
                    {.rows = matrix.cut == Cut::kWhole ? own : tokens,
                     .kept_rows = keeps_all ? tokens : own,
                     .expands_latent = block.heads && block.heads->latent && matrix.cut == Cut::kOutputs},
                    shape.dense);
    }
    if (!block.heads && matrix.cut == Cut::kInputs) {
      const bool routed = matrix.use == Use::kExpert;
      AddActivation(routed ? shape.experts : shape.dense, routed ? shape.expert_activation : shape.dense_activation);
    }
  }
  return shape;
}

Projection HeadOf(const Machine& machine, const TrainingSplit& split) {
  const model::Model& model = machine.model();
  return {.rows = Tokens(machine.job(), split),
          .in = 1.0 * model.hidden,
          .out = 1.0 * kVocabMultiple * CeilDiv(model.vocab, kVocabMultiple * split.tp),
          .kept_rows = OwnTokens(machine.job(), split)};
}

double AdapterParams(const model::Model& model, int rank) {
  double widths = 0;
  for (const model::LayerKind& layer : model.kinds) {
    for (const model::Block& block : layer.blocks) {
      for (const model::Matrix& matrix : block.matrices) {
        if (matrix.use == Use::kDense) widths += layer.count * (matrix.in + matrix.out);
      }
    }
  }
  return rank * widths;
}

Flops ModelFlops(const model::Model& model, const TrainingJob& job) {
  // Multiply-adds for one token, on the way forward.
  double weights = model::EmbeddingParams(model);
  double mixing = 0;
  for (const model::LayerKind& layer : model.kinds) {
    for (const model::Block& block : layer.blocks) {
      weights += layer.count * (block.ActiveParams() + block.Params(Use::kRouter));
      if (block.recurrence) mixing += layer.count * block.recurrence->flops().value() / 2;
      for (const model::Scan& scan : block.scans) {
        if (!scan.indexer) mixing += layer.count * scan.MeanAttended(job.seq) * scan.heads * scan.prompt_width;
      }
    }
  }
  // The backward pass has two products for each forward one, but a frozen weight needs no gradient.
  const double products = (job.frozen() ? 2 : 3) * weights + 3 * (mixing + AdapterParams(model, job.lora_rank));
  return Flops(2 * products * job.tokens());
}

}  // namespace podplan::training
