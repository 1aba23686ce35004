// What data parallelism costs for each parameter that a GPU's layers hold: state to keep, and time to keep it in step.
#pragma once

#include "training/setting.h"

namespace podplan::training {

// Parameters that are sharded or stored differently: dense layers', routed experts', and the embedding's and the
// head's.
template <typename T>
struct ByKind {
  T dense{};
  T expert{};
  T table{};
};

struct ParamState {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;

  Bytes total() const { return weights + gradients + optimizer; }
  void Add(const ParamState& each, double params) {
    weights += params * each.weights;
    gradients += params * each.gradients;
    optimizer += params * each.optimizer;
  }
};

// Traffic, by the pass that it may run beside: that of every micro-batch, or one in each step.
struct ParamTraffic {
  Seconds each_forward;
  Seconds each_backward;
  Seconds first_forward;
  Seconds last_backward;
  Seconds tied;    // Between the first and last stages, if they share the embedding.
  Seconds update;  // The optimiser's step.

  void Add(const ParamTraffic& each, double params) {
    each_forward += params * each.each_forward;
    each_backward += params * each.each_backward;
    first_forward += params * each.first_forward;
    last_backward += params * each.last_backward;
    tied += params * each.tied;
    update += params * each.update;
  }
};

template <typename T>
T SumOver(const ByKind<T>& each, const ByKind<double>& params) {
  T sum;
  sum.Add(each.dense, params.dense);
  sum.Add(each.expert, params.expert);
  sum.Add(each.table, params.table);
  return sum;
}

// A job's parameters and their number formats, which no split changes.
class Parameters {
 public:
  explicit Parameters(const Setting& setting);

  // For each parameter on a GPU.
  ByKind<ParamState> StateOf(const TrainingSplit& split) const;
  ByKind<ParamTraffic> TrafficOf(Machine& machine, const TrainingSplit& split) const;

  // What is in hand for each parameter of a layer whose weights are being gathered, or whose gradient scattered.
  Bytes gathered_weight() const;
  Bytes whole_gradient() const;

  // The FP32 weights and Adam's moments of all that is trained, and a 16-bit copy of the weights.
  Bytes checkpoint() const;

 private:
  // For each parameter, before any sharding.
  struct Formats {
    ParamState state;
    Bytes gathered;  // The weight as it is sent.
  };

  ByKind<Formats> FormatsOf(const TrainingSplit& split) const;
  ParamTraffic TrafficOf(Machine& machine, const TrainingSplit& split, const Formats& formats, Ranks holders,
                         double held) const;

  TrainingJob job_;
  const FrameworkTraits& framework_;
  bool sums_in_bf16_;
  int layers_;
  ByKind<double> params_;
  double adapters_;
};

}  // namespace podplan::training
