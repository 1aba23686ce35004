// What one GPU of a replica spends on its own work in a pass: a roofline for each operator, and fixed costs.
#pragma once

#include <vector>

#include "base/units.h"
#include "model/block.h"
#include "serving/setup.h"
#include "serving/split.h"
#include "serving/step_time.h"

namespace podplan::serving {

using model::kSixteenBits;

// The operators of some layers as one TP rank runs them, with like ones merged so that a pass is priced in a few steps.
// Nothing in it depends on the batch or on the constants.
struct Operators {
  // Every token meets these matrices. A roofline grows in proportion to the parameters, so they can be summed.
  struct Products {
    StepPart part = StepPart::kProjections;
    model::Format format;
    double params = 0;  // An even share,
    double copies = 0;  // and what copied KV heads add to it.
  };
  struct Experts {
    model::Routing routing;
    model::Format format;
    double params = 0;  // Of one whole expert, as are the bytes.
    Bytes bytes;

    bool operator==(const Experts&) const = default;
  };
  template <typename Operator>
  struct Repeated {
    Operator op;
    int count = 0;
  };

  std::vector<Products> products;
  std::vector<Repeated<model::Scan>> scans;
  std::vector<Repeated<model::Recurrence>> recurrences;
  std::vector<Repeated<Experts>> experts;

  int blocks = 0;
  int reductions = 0;      // All-reduces of the hidden state, besides those that follow routed experts.
  double inner_width = 0;  // Summed over the blocks, as are the counts below.
  double kernels = 0;
  double ffn_params = 0;     // Of the products of StepPart::kFfn,
  double shared_params = 0;  // and of the shared experts among them.
  int latent_blocks = 0;
  int quantised_inputs = 0;  // Products whose input must first be quantised, with a scale for a tensor or a block.
  int block_quantised_inputs = 0;

  // These depend on the replica, so OperatorsOf leaves them to it.
  Products head;
  int redundant_experts = 0;  // In each block that has experts.
  bool deep_gemm = false;     // It multiplies the experts.
};

// `layers` are a model's kinds, or its draft layers.
Operators OperatorsOf(const std::vector<model::LayerKind>& layers, const hardware::Gpu& gpu, int tp);

// The kernels of a pass through `operators` and their head.
StepTime GpuTime(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch);

// Adds what the host costs a pass whose kernels and communication take `time`.
void AddHostTime(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch,
                 StepTime& time);

// The KV cache and recurrent state that the batch's decodes read.
Bytes DecodeRead(const ServingSetup& setup, const ServingSplit& split, const Operators& operators, const Batch& batch);

// Whether the GPU multiplies in `format`, so that activations are quantised to match.
bool MultipliesIn(const hardware::Gpu& gpu, const model::Format& format);

}  // namespace podplan::serving
