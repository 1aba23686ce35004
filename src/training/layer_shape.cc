#include "training/layer_shape.h"

#include <cmath>

#include "base/arithmetic.h"
#include "model/size.h"

namespace podplan::training {
namespace {

constexpr int kVocabMultiple = 128;

double Tokens(const TrainingJob& job, const TrainingSplit& split) {
  return 1.0 * split.micro_batch * job.seq / split.cp;
}

double OwnTokens(const TrainingJob& job, const TrainingSplit& split) {
  return Tokens(job, split) / (split.sequence_parallel ? split.tp : 1);
}

void AddAttention(const model::Attention& a, int hidden, int tp, double kept, LayerShape& shape) {
  const double h = hidden;
  const double tokens = shape.tokens;
  const double own = shape.own_tokens;
  shape.heads = 1.0 * a.heads / tp;
  shape.score_width = a.head_dim + a.rope_dim + a.value_dim;
  shape.query_width = shape.heads * (a.head_dim + a.rope_dim);
  shape.output_width = shape.heads * a.value_dim;
  // Training expands latent attention to a key and a value for every head.
  shape.kv_width = (a.latent() ? shape.heads : model::KvHeadsPerRank(a, tp)) * shape.score_width;
  if (a.latent()) {
    const double query_input = a.q_rank > 0 ? a.q_rank : h;
    shape.attention = {{own, h, model::CountParams(a, hidden).replicated / h, 1, own},
                       {tokens, query_input, shape.query_width, 1, kept},
                       {tokens, 1.0 * a.kv_rank, shape.heads * (a.head_dim + a.value_dim), 1, kept}};
  } else {
    shape.attention = {{tokens, h, model::ParamsPerRank(a, hidden, tp) / h - shape.output_width, 1, kept}};
  }
  shape.attention.push_back({tokens, shape.output_width, h, 1, tokens});
}

std::vector<Projection> UpAndDown(const model::Ffn& ffn, double hidden, double width, Projection input) {
  return {{input.rows, hidden, width * (ffn.matrices() - 1), input.matrices, input.kept_rows},
          {input.rows, width, hidden, input.matrices, input.rows}};
}

// The busiest of `ranks` that each expect `mean` tokens, over that mean. The largest of n near-normal counts lies about
// sqrt(2 ln n) deviations out.
double BusiestLoad(const Machine& machine, double mean, int ranks) {
  if (ranks == 1) return 1;
  const double chance = machine.tuning().routing_chance * std::sqrt(2 * std::log(ranks) / mean);
  return std::min<double>(ranks, machine.job().expert_imbalance + chance);
}

}  // namespace

LayerShape ShapeOf(const Machine& machine, const model::LayerKind& layer, const TrainingSplit& split) {
  const int hidden = machine.model().hidden;
  const model::Ffn& ffn = layer.ffn;
  LayerShape shape{.tokens = Tokens(machine.job(), split), .own_tokens = OwnTokens(machine.job(), split)};
  const double kept = machine.fsdp() ? shape.tokens : shape.own_tokens;
  AddAttention(layer.attention, hidden, split.tp, kept, shape);
  if (const double width = ffn.routed() ? ffn.shared_width : ffn.width; width > 0) {
    shape.dense = UpAndDown(ffn, hidden, width / split.tp, {.rows = shape.tokens, .kept_rows = kept});
  }
  if (ffn.routed()) {
    const double copies = shape.tokens / split.tp * ffn.experts_per_token;
    shape.sent_tokens = copies * BusiestLoad(machine, copies, split.ep);
    const double rows = shape.sent_tokens * split.expert_tp;
    shape.experts = UpAndDown(ffn, hidden, 1.0 * ffn.width / split.expert_tp,
                              {.rows = rows, .matrices = ffn.experts / split.ep, .kept_rows = rows});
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

double MeanAttended(const model::Attention& attention, double seq) {
  // The delta rule costs each token about as much as attending to a few state-sized blocks.
  if (attention.kind == model::AttentionKind::kLinear) return 2.0 * attention.head_dim;
  const double most = model::TokensAttended(attention, seq);
  return most * (1 - most / (2 * seq));
}

Flops ModelFlops(const model::Model& model, const TrainingJob& job) {
  double products = model::EmbeddingParams(model);
  for (const model::LayerKind& layer : model.kinds) {
    const model::Attention& a = layer.attention;
    const model::FfnParams ffn = model::CountParams(layer.ffn, model.hidden);
    const double scores = MeanAttended(a, job.seq) * a.heads * (a.head_dim + a.rope_dim + a.value_dim);
    products += layer.count * (model::CountParams(a, model.hidden).total() + scores + ffn.dense + ffn.router +
                               ffn.expert * layer.ffn.experts_per_token);
  }
  return Flops(6 * products * job.tokens());
}

}  // namespace podplan::training
