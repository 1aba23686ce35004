// What the GPUs of a replica send each other in a pass.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "collective/communicator.h"
#include "collective/cost.h"
#include "collective/op.h"
#include "serving/engines/kernels.h"
#include "serving/operators.h"
#include "serving/setup.h"
#include "serving/split.h"
#include "serving/step_time.h"

namespace podplan::serving {

// Like collectives in one pass.
struct Exchange {
  StepPart part = StepPart::kTpReduction;
  collective::Op op = collective::Op::kAllReduce;
  collective::Group group;
  Bytes size;
  int count = 0;
  collective::Cost cost;  // Of one.
};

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

class Exchanges {
 public:
  Exchanges(Communicators& communicators, const ServingSplit& split, const Kernels& kernels);

  using Visit = std::function<void(const Exchange&)>;

  // Within the layers of `operators`, and between the pipeline's stages.
  void InLayers(const Operators& operators, const Batch& batch, const Visit& visit) const;
  void BetweenStages(const Batch& batch, const Visit& visit) const;

 private:
  // The ranks that one kind of parallelism joins. One rank needs no communicator.
  struct Team {
    Team(Communicators& communicators, collective::Group ranks);

    collective::Group group;
    std::optional<collective::Communicator> communicator;
    bool on_network = false;
  };

  void Send(StepPart part, const Team& team, collective::Op op, Bytes size, int count, const Visit& visit) const;
  void WithExperts(const Operators::Experts& routed, int count, const Batch& batch, const Visit& visit) const;
  void AmongContextShards(const model::Scan& scan, int count, const Batch& batch, const Visit& visit) const;

  const ServingSetup& setup_;
  ServingSplit split_;
  Kernels kernels_;
  Team tp_, gather_, cp_, pp_;
};

}  // namespace podplan::serving
