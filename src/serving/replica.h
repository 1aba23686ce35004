// One copy of a model on its GPUs: the memory that it takes and the time of a forward pass.
#pragma once

#include <memory>
#include <vector>

#include "base/units.h"
#include "serving/engines/kernels.h"
#include "serving/exchanges.h"
#include "serving/memory.h"
#include "serving/operators.h"
#include "serving/setup.h"
#include "serving/split.h"
#include "serving/step_time.h"

namespace podplan::serving {

using model::WhyNotTp;

// Takes microseconds to make, and under one to price a pass. Cheap to copy, and safe to share between threads. It reads
// the setup's constants each time that it prices a pass.
class Replica {
 public:
  // Whether an engine would accept the split is the caller's question. It needs only that EP divides a stage's GPUs,
  // CP divides TP and PP is at most the layer count. Throws InputError if the system is too small.
  Replica(const ServingSetup& setup, ServingSplit split, Role role = Role::kBoth);
  Replica(Communicators& communicators, ServingSplit split, Role role = Role::kBoth);

  const ServingSetup& setup() const;
  const ServingSplit& split() const;
  Role role() const;
  const Operators& operators() const;

  // What it has settled, and a launch must repeat.
  const Kernels& kernels() const;
  double chunk_tokens() const;  // For each attention-DP group. Infinite in the ideal model.
  int most_running() const;     // In the whole replica, by its cap on sequences and its kernels' limits.

  // The largest passes of a replica that is launched to run `admitted` requests.
  PassLimits Limits(int admitted) const;

  // The tokens that each decoding sequence gains from a pass.
  double tokens_per_pass() const;

  // One pass through every stage, while each attention-DP group works on a batch like this one. With speculation it is
  // the verifying pass and the drafts that follow it.
  StepTime Step(Batch batch) const;

  // Whether that pass runs as two micro-batches, each computing while the other's tokens travel.
  bool Overlaps(Batch batch) const;

  // The communication of the model's own layers in such a pass, itemised and without overlap.
  std::vector<Exchange> Exchanges(Batch batch) const;

  // The KV cache and linear state that the batch's decodes read on one GPU of each stage, summed over the stages.
  Bytes KvRead(const Batch& batch) const;

  // What one sequence of `tokens` keeps, summed over the GPUs, copies included.
  Bytes KvOfSequence(double tokens) const;

  // The slowest stage's share of a pass: 1 without PP, and 1 / PP if the stages were even.
  double slowest_stage_share() const;

  // On the fullest GPU, while the whole replica holds `sequences` of `tokens` each. It is launched to run so many, or
  // `admitted` if that is more.
  ServingMemory Memory(double sequences, double tokens, int admitted = 0) const;

  // How many sequences of `tokens` the whole replica has room for; 0 if not even one.
  int MostSequences(double tokens) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace podplan::serving
