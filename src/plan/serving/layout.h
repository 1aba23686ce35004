// The parts that a search makes deployments from, and the pricing of one such deployment.
#pragma once

#include <vector>

#include "plan/serving/plan.h"
#include "pool/path.h"
#include "serving/deployment.h"
#include "serving/load_curve.h"

namespace podplan::plan {

// A replica that generates tokens.
struct Decoder : serving::LoadCurve {
  Decoder(const serving::Replica& replica, const serving::Workload& workload)
      : LoadCurve(replica, workload), split(replica.split()), prompt_kv(replica.KvOfSequence(workload.input)) {}

  serving::ServingSplit split;
  Bytes prompt_kv;  // Summed over the GPUs that receive it, copies included.
};

// A prefill pool's replica.
struct Prefiller : serving::PrefillRates {
  Prefiller(const serving::Replica& replica, const serving::Workload& workload)
      : PrefillRates(serving::ServePrefillOnly(replica, workload)), split(replica.split()) {}

  double per_gpu() const { return requests_per_s / split.gpus(); }

  serving::ServingSplit split;
};

// One pool or both. The counts are of the replicas that work, without the spare ones.
struct Layout {
  const Decoder* decoder = nullptr;
  int replicas = 0;
  const Prefiller* prefiller = nullptr;
  int prefill_replicas = 0;
};

// Prices the layouts of one job, to which it refers.
class LayoutPricer {
 public:
  LayoutPricer(const ServingJob& job, const serving::ServingSetup& setup);

  const ServingJob& job() const { return job_; }
  const serving::ServingSetup& setup() const { return setup_; }

  // With the spare replicas.
  int Gpus(const Layout& layout) const;

  // The prompts a second whose KV one GPU can send or receive, in a layout of both pools.
  double TransfersOfGpu(const Layout& layout) const;

  serving::Deployment Deploy(const Layout& layout) const;

  // The plan has no score.
  ServingPlan Describe(const Layout& layout, const serving::Service& service) const;

 private:
  Pool MainPool(const Layout& layout) const;

  const ServingJob& job_;
  const serving::ServingSetup& setup_;
  std::vector<pool::Path> paths_;  // That KV takes across each of the system's levels.
};

// What stops a deployment meeting an aim. Where both sides fall short, it is the prompts.
enum class Miss {
  kNone,
  kDecoding,  // The time per output token, or the decoders' room.
  kPrompts,   // The time to first token, or the prefill pool's room.
};
Miss MissOf(const serving::Deployment& deployment, const serving::Service& service, const Aim& aim);

// Under the aim's load, whatever the targets. With no load, at the highest rate that meets them, and empty if none
// does.
std::optional<serving::Service> Under(const serving::Deployment& deployment, const Aim& aim);

}  // namespace podplan::plan
