// One copy of a model on its GPUs: the memory that it takes and the time of a forward pass.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.h"
#include "collective/communicator.h"
#include "collective/cost.h"
#include "collective/op.h"
#include "serving/operators.h"
#include "serving/setup.h"
#include "serving/split.h"
#include "serving/step_time.h"

namespace podplan::serving {

// On the fullest GPU.
struct ServingMemory {
  Bytes capacity;
  Bytes weights;
  Bytes workspace;  // Activations, graphs, communication buffers, and the share that the engine leaves unused.
  Bytes kv;

  Bytes total() const { return weights + workspace + kv; }
  bool fits() const { return total() <= capacity; }
};

// Like collectives in one pass.
struct Exchange {
  StepPart part = StepPart::kTpReduction;
  collective::Op op = collective::Op::kAllReduce;
  collective::Group group;
  Bytes size;
  int count = 0;
  collective::Cost cost;  // Of one.
};

using model::WhyNotTp;

// The communicators of one setup. They take most of the time of making a Replica, so a search shares them.
class Communicators {
 public:
  explicit Communicators(const ServingSetup& setup) : setup_(setup) {}

  const ServingSetup& setup() const { return setup_; }
  const collective::Communicator& Of(collective::Group group);

 private:
  const ServingSetup& setup_;
  std::map<std::pair<int, int>, collective::Communicator> made_;  // By ranks and stride.
};

// Takes microseconds to make, and about one to price a pass. Cheap to copy, and safe to share between threads.
class Replica {
 public:
  // Whether an engine would accept the split is the caller's question. It needs only that EP divides a stage's GPUs,
  // CP divides TP and PP is at most the layer count. Throws InputError if the system is too small.
  Replica(const ServingSetup& setup, ServingSplit split);
  Replica(Communicators& communicators, ServingSplit split);

  const ServingSetup& setup() const;
  const ServingSplit& split() const;
  const Operators& operators() const;

  // One pass through every stage, while each attention-DP group works on a batch like this one.
  StepTime Step(const Batch& batch) const;

  // The communication in Step(batch), itemised.
  std::vector<Exchange> Exchanges(const Batch& batch) const;

  // The KV cache and linear state that the batch's decodes read on one GPU of each stage, summed over the stages.
  Bytes KvRead(const Batch& batch) const;

  // The slowest stage's share of a pass: 1 without PP, and 1 / PP if the stages were even.
  double slowest_stage_share() const;

  // While the whole replica holds `sequences` of `tokens` each.
  ServingMemory Memory(double sequences, double tokens) const;

  // How many sequences of `tokens` the whole replica has room for; 0 if not even one.
  int MostSequences(double tokens) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace podplan::serving
