// Parameter counts and cache sizes that follow from a model's shape alone.
#pragma once

#include <vector>

#include "base/units.h"
#include "model/model.h"

namespace podplan::model {

// The input embedding; the output head is as large, and is the same matrix where they are tied.
double EmbeddingParams(const Model& model);

// Without the draft layers and the encoder, as are all figures below that take a whole model.
double TotalParams(const Model& model);
double TotalParams(const std::vector<LayerKind>& layers);
double RoutedParams(const Model& model);

// What one token passes through. For an expert model that is its routed experts and the output head but not the
// input look-up; a dense model counts whole. Publishers quote both that way.
double ActiveParams(const Model& model);

// How the GPUs of one pipeline stage divide its weights.
struct Shard {
  int tp = 1;            // Of everything but the routed experts.
  int ep = 1;            // Ranks that hold different experts,
  double expert_tp = 1;  // and ranks that share each expert.
};

struct Weights {
  Bytes dense;
  Bytes routed;

  Bytes total() const { return dense + routed; }
};

// What the fullest rank holds of one layer.
Weights WeightsOf(const LayerKind& layer, Shard shard = {});

Bytes WeightBytes(const Model& model);
Bytes WeightBytes(const std::vector<LayerKind>& layers);

// What one sequence keeps on one rank.
struct Cache {
  struct Window {
    int tokens = 0;
    Bytes per_token;
  };

  Bytes per_token;              // In the layers that keep the whole context.
  std::vector<Window> windows;  // In those that keep only the last tokens.
  Bytes state;                  // Recurrent state, whatever the length.

  // Adds `count` such layers, on one of `tp` ranks.
  void Add(const LayerKind& layer, double count, NumberFormat kv, int tp);

  // For a sequence of `tokens`, which `cp` ranks split by token.
  Bytes Of(double tokens, int cp = 1) const;

  Bytes FullWindows() const;
};

// Over all layers, in the format `model.kv`.
Cache CacheOf(const Model& model, int tp = 1);

// What a token adds while every window is still filling.
Bytes KvBytesPerToken(const Model& model);

// What a whole sequence holds on one of `tp` ranks, windows and recurrent state included.
Bytes KvBytesPerSequence(const Model& model, NumberFormat kv, double context, int tp = 1);

}  // namespace podplan::model
