// The share of one block that one GPU works on for one micro-batch. Time and memory both follow from it.
#pragma once

#include <vector>

#include "training/setting.h"

namespace podplan::training {

// Activations and their gradients take 16 bits.
inline constexpr Bytes kActivation = model::kSixteenBits;

// `rows` tokens through an `in` by `out` matrix, or spread over `matrices` of them.
struct Projection {
  double rows = 0;
  double in = 0;
  double out = 0;
  int matrices = 1;
  double kept_rows = 0;      // Of the input, for the backward pass. Megatron gathers the rest again.
  double adapter_width = 0;  // The inputs and outputs of all its adapters, for each unit of their rank.
  bool expands_latent = false;
};

struct BlockShape {
  const model::Block& block;
  double tokens = 0;      // After CP.
  double own_tokens = 0;  // Where TP does not split the width: `tokens`, or a share with sequence parallelism.

  // For one token, over this rank's heads. All are 0 in a block without heads.
  double heads = 0;
  double query_width = 0;
  double kv_width = 0;
  double output_width = 0;

  std::vector<Projection> dense;    // What every token passes through, but for a router.
  std::vector<Projection> experts;  // The routed experts on the busiest rank.
  double sent_tokens = 0;           // Copies that the busiest rank exchanges with other expert ranks,
  Bytes sent;                       // and their size.

  // Values that enter an FFN's activation function, and that leave it.
  struct Activation {
    double in = 0;
    double out = 0;
  };
  Activation dense_activation;
  Activation expert_activation;
};

BlockShape ShapeOf(const Machine& machine, const model::Block& block, const TrainingSplit& split);

// The output head, with Megatron's padding of the vocabulary.
Projection HeadOf(const Machine& machine, const TrainingSplit& split);

// Of LoRA's adapters, r(in + out) for each dense matrix of the layers.
double AdapterParams(const model::Model& model, int rank);

// The forward and backward FLOPs that a step needs, without recomputation: the numerator of MFU.
Flops ModelFlops(const model::Model& model, const TrainingJob& job);

}  // namespace podplan::training
