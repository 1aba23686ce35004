// What data parallelism costs for each parameter that a GPU's layers hold: state to keep, and time to keep it in step.
#pragma once

#include "training/setting.h"

namespace podplan::training {

struct ParamCosts {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  // Traffic, by the pass that it may run beside: that of every micro-batch, or one in each step.
  Seconds each_forward;
  Seconds each_backward;
  Seconds first_forward;
  Seconds last_backward;
  Seconds update;  // The optimiser's step.

  void Add(const ParamCosts& each, double params) {
    weights += params * each.weights;
    gradients += params * each.gradients;
    optimizer += params * each.optimizer;
    each_forward += params * each.each_forward;
    each_backward += params * each.each_backward;
    first_forward += params * each.first_forward;
    last_backward += params * each.last_backward;
    update += params * each.update;
  }
};

struct Sharding {
  ParamCosts dense;
  ParamCosts expert;
  Seconds tied;         // For each parameter of an embedding that the first and last stages share.
  double overlap = 0;   // As in Exposed().
  Bytes sent_gradient;  // For each parameter.
};

Sharding ShardingOf(Machine& machine, const TrainingSplit& split);

}  // namespace podplan::training
