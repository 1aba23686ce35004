// The share of one layer that one GPU works on for one micro-batch. Time and memory both follow from it.
#pragma once

#include <vector>

#include "training/setting.h"

namespace podplan::training {

// Activations and their gradients take 16 bits.
inline constexpr Bytes kActivation{2};

// `rows` tokens through an `in` by `out` matrix, or spread over `matrices` of them.
struct Projection {
  double rows = 0;
  double in = 0;
  double out = 0;
  int matrices = 1;
  double kept_rows = 0;  // Of the input, for the backward pass. Megatron gathers the rest again.
};

struct LayerShape {
  double tokens = 0;      // After CP.
  double own_tokens = 0;  // Where TP does not split the width: `tokens`, or a share with sequence parallelism.

  double heads = 0;
  double score_width = 0;  // Of a query head and a value head together.
  double query_width = 0;  // These three are for one token, over this rank's heads.
  double kv_width = 0;
  double output_width = 0;
  std::vector<Projection> attention;

  std::vector<Projection> dense;    // A dense FFN or the shared experts: up, then down.
  std::vector<Projection> experts;  // The same for the routed experts, on the busiest rank.
  double sent_tokens = 0;           // Copies that the busiest rank exchanges with other expert ranks.
};

LayerShape ShapeOf(const Machine& machine, const model::LayerKind& layer, const TrainingSplit& split);

// The output head, with Megatron's padding of the vocabulary.
Projection HeadOf(const Machine& machine, const TrainingSplit& split);

// The keys that a token attends to, on average over a causal sequence of `seq` tokens.
double MeanAttended(const model::Attention& attention, double seq);

// The forward and backward FLOPs that a step needs, without recomputation: the numerator of MFU.
Flops ModelFlops(const model::Model& model, const TrainingJob& job);

}  // namespace podplan::training
