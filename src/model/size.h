// Parameter counts and cache sizes that follow from a model's shape alone.
#pragma once

#include "base/units.h"
#include "model/model.h"

namespace podplan::model {

// KV heads on each of `tp` ranks. Past one head a rank, heads are copied.
int KvHeadsPerRank(const Attention& attention, int tp);

// One layer's attention matrices, by how tensor parallelism divides them.
struct AttentionParams {
  double sharded = 0;     // Divided by TP: the query and output projections.
  double kv = 0;          // Divided by KV head, so copied where heads are: the key and value projections.
  double replicated = 0;  // Whole on every rank: the latent down-projections and the sparse indexer.

  double total() const { return sharded + kv + replicated; }
};
AttentionParams CountParams(const Attention& attention, int hidden);

// What one of `tp` ranks holds of them.
double ParamsPerRank(const Attention& attention, int hidden, int tp);

// One layer's FFN matrices.
struct FfnParams {
  double dense = 0;   // A dense FFN or the shared experts: used by every token.
  double expert = 0;  // One routed expert.
  double router = 0;
};
FfnParams CountParams(const Ffn& ffn, int hidden);

// One layer's norms and biases.
double VectorParams(const LayerKind& layer, int hidden);

// The input embedding; the output head is as large, and is the same matrix where they are tied.
double EmbeddingParams(const Model& model);

double TotalParams(const Model& model);

// What one token passes through. For an expert model that is its routed experts and the output head but not the
// input look-up; a dense model counts whole. Publishers quote both that way.
double ActiveParams(const Model& model);

Bytes WeightBytes(const Model& model);

// What one rank holds of a layer, with attention and dense FFNs divided by `tp`, and `experts_held` routed experts'
// worth of expert weights.
Bytes WeightBytes(const Model& model, const LayerKind& layer, int tp, double experts_held);

// One layer's cache for one token on one of `tp` ranks. Zero for linear attention.
Bytes KvBytesPerToken(const Attention& attention, NumberFormat kv, int tp);

// How many tokens of a `context` a layer keeps, and how many a new token attends to.
double TokensKept(const Attention& attention, double context);
double TokensAttended(const Attention& attention, double context);

// One linear-attention layer's state for one sequence on one of `tp` ranks. Zero for other kinds.
Bytes StateBytes(const Attention& attention, int tp);

// Over all layers on one of `tp` ranks: what a token adds while every window is still filling, and what a whole
// sequence holds, windows and linear state included.
Bytes KvBytesPerToken(const Model& model, NumberFormat kv, int tp = 1);
Bytes KvBytesPerSequence(const Model& model, NumberFormat kv, double context, int tp = 1);

}  // namespace podplan::model
